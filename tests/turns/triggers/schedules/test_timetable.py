import re
import tomllib
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from agentops.home.config import Config
from turns.triggers.schedules.settings import ScheduleSettings
from turns.triggers.schedules.timetable import Timetable

pytestmark = pytest.mark.once

# A zone, a day on which its clocks change, a time that the change touches, and when that fires.
FORWARD = [
    ("Europe/Berlin", "2027-03-28", "02:30", "03:00+0200"),
    ("America/New_York", "2027-03-14", "02:30", "03:00-0400"),
    ("Australia/Lord_Howe", "2027-10-03", "02:15", "02:30+1100"),
    ("America/Santiago", "2024-09-08", "00:00", "01:00-0300"),
]
BACK = [
    ("Europe/Berlin", "2027-10-31", "02:30", "02:30+0200"),
    ("America/New_York", "2027-11-07", "01:30", "01:30-0400"),
    ("Australia/Lord_Howe", "2027-04-04", "01:45", "01:45+1100"),
    ("America/Santiago", "2024-04-06", "23:30", "23:30-0300"),
]


def eve_of(day, zone):
    return (datetime.fromisoformat(day) - timedelta(days=1, minutes=1)).replace(tzinfo=zone)


def slots(cron, zone, day, count):
    return list(islice(Timetable(cron, zone).after(eve_of(day, ZoneInfo(zone))), count))


@pytest.mark.parametrize(("zone", "day", "time", "fires"), FORWARD + BACK)
def test_a_daily_time_fires_once_on_the_day_that_it_is_missing_or_doubled(zone, day, time, fires):
    hour, minute = time.split(":")
    found = slots(f"{minute} {hour} * * *", zone, day, 3)
    before, changed, after = (slot.astimezone(ZoneInfo(zone)) for slot in found)
    assert f"{changed:%F %H:%M%z}" == f"{day} {fires}"
    assert (f"{before:%H:%M}", f"{after:%H:%M}") == (time, time)
    assert after.date() - before.date() == timedelta(days=2)


@pytest.mark.parametrize(("zone", "day"), [each[:2] for each in FORWARD + BACK])
def test_hourly_and_quarterly_keep_their_pace_through_a_change(zone, day):
    def gaps(cron, count):
        pairs = pairwise(slots(cron, zone, day, count))
        return {(later - earlier).total_seconds() / 60 for earlier, later in pairs}

    assert gaps("*/15 * * * *", 220) == {15}
    assert gaps("0 * * * *", 60) == ({60, 90} if "Howe" in zone else {60})


@pytest.mark.parametrize(("zone", "day"), [each[:2] for each in FORWARD + BACK])
@pytest.mark.parametrize("cron", ["*/30 * * * *", "0,20 0-2,23 * * *"])
def test_the_slots_are_the_same_from_wherever_one_looks(zone, day, cron):
    timetable, every = Timetable(cron, zone), slots(cron, zone, day, 130)
    offsets = [slot.astimezone(ZoneInfo(zone)).utcoffset() for slot in every]
    change = offsets.index(offsets[-1])
    for at in range(change - 3, change + 3):
        for moment in (every[at], every[at + 1] - timedelta(microseconds=1)):
            assert timetable.next_after(moment) == every[at + 1]
            assert timetable.latest(1, since=every[0], until=moment) == [every[at]]


def test_times_that_one_jump_passes_over_fire_together_once():
    found = slots("0,30 2,3 28 3 *", "Europe/Berlin", "2027-03-28", 3)
    assert found[:2] == [datetime(2027, 3, 28, 1, minute, tzinfo=UTC) for minute in (0, 30)]
    assert found[2].year == 2028


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"cron": "@daily"}, "five fields"),
        ({"cron": "0 0 * * * *"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "never fires"),
        ({"cron": "61 * * * *"}, "not a cron expression"),
        ({"cron": "R 3 * * *"}, "by chance"),
        ({"cron": "*/90 * * * *"}, "more than 60 minutes"),
        ({"cron": "0 9-9 * * *"}, "Write 9 alone"),
        ({"cron": "0 9 * * tue,Mon-1"}, "Write mon alone"),
        ({"cron": "0 9 10 * fri#2"}, "Leave the day as"),
        ({"time_zone": "Europe/Berlim"}, "Did you mean 'Europe/Berlin'"),
        ({"session": "a/b"}, "no slash"),
        ({"session": "one", "overlap": "allow"}, "one turn at a time"),
    ],
)
def test_a_table_that_cannot_work_is_refused_with_the_reason(table, complaint):
    with pytest.raises(ValidationError, match=complaint):
        ScheduleSettings(**{"agent": "refund", "cron": "0 0 29 feb thu,fri"} | table)


@pytest.mark.parametrize(
    "cron", ["0 9 * * 0-7", "0-30/10 22-2 25-L jan-mar mon-sun", "0 9 * * 5#2"]
)
def test_ordinary_ranges_are_taken(cron):
    assert ScheduleSettings(agent="refund", cron=cron).cron == cron


@pytest.mark.parametrize("page", ["schedules", "callbacks"])
def test_the_manual_has_settings_that_can_be_pasted(page):
    text = (Path(__file__).parents[4] / "docs" / f"{page}.md").read_text()
    blocks = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert getattr(Config.model_validate(tomllib.loads("\n".join(blocks))), page)
