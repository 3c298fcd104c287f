"""When a cron expression fires in a time zone.

croniter only finds readings of a wall clock. Given a zone, it would fire 02:30 twice in autumn.
Where the clocks change:
- An expression for every hour keeps its pace. It fires whenever the clock shows a match.
- Any other fires once for each match: the first time round, or when the clock jumps over it.
"""

import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, CroniterError, croniter

MINUTE = timedelta(minutes=1)
EXAMPLE = '"30 2 * * mon-fri"'


def check_cron(cron: str) -> None:
    """Raise ValueError, in words for whoever wrote it."""
    fields = cron.split()
    if len(fields) != 5:
        raise ValueError(f"Give five fields (minute, hour, day, month, weekday), like {EXAMPLE}")
    if re.search(r"(?i)(?<![a-z])[rh](?![a-z])", cron):
        raise ValueError("R and H pick a time by chance, so workers would disagree. Name the time")
    if "#" in fields[4] and fields[2] not in ("*", "?"):  # croniter would ask for both.
        raise ValueError("A weekday with # cannot be given with a day. Leave the day as *")
    try:
        croniter(cron, datetime(2000, 1, 1, tzinfo=UTC)).get_next()
    except CroniterBadDateError:
        raise ValueError("This never fires, as no such day exists") from None
    except (CroniterError, ValueError):
        raise ValueError(f"This is not a cron expression, like {EXAMPLE}") from None
    for field, unit, most in ((fields[0], "minutes", 60), (fields[1], "hours", 24)):
        if any(int(step) > most for step in re.findall(r"/(\d+)", field)):
            raise ValueError(f"Cron cannot count in steps of more than {most} {unit}")
    _check_ranges(fields)


def _check_ranges(fields: list[str]) -> None:
    """croniter reads 9-9 as every hour, where cron reads it as nine o'clock."""

    def expanded(at: int, value: str) -> object:
        return croniter(" ".join(["*"] * at + [value] + ["*"] * (4 - at))).expanded[at]

    for at, field in enumerate(fields):
        for low, high in re.findall(r"(\w+)-(\w+)", field.lower()):
            is_whole_week = at == 4 and (low, high) in (("0", "7"), ("sun", "7"))
            if expanded(at, low) == expanded(at, high) and not is_whole_week:
                raise ValueError(f"{low}-{high} would match every value. Write {low} alone, or *")


class Timetable:
    """Its slots are in UTC, since Python compares two times of one zone by their wall clock."""

    def __init__(self, cron: str, time_zone: str) -> None:
        self._cron, self._zone = cron, ZoneInfo(time_zone)
        hours = croniter(cron).expanded[1]
        self._keeps_pace = hours == ["*"] or len(hours) == 24

    def next_after(self, moment: datetime) -> datetime:
        return next(self.after(moment))

    def after(self, moment: datetime) -> Iterator[datetime]:
        """Every later slot, in order."""
        for slot in self._slots_around(moment):
            if slot > moment:
                yield (moment := slot)

    def latest(self, most: int, *, since: datetime, until: datetime) -> list[datetime]:
        """The last slots of a period, both ends included. Its length costs nothing."""
        readings = croniter(self._cron, self._reading(until))
        [*_, earliest] = islice(readings.all_prev(datetime), most + 1)
        start = max(since, min(self._moments(earliest))) - timedelta(seconds=1)
        return list(deque(takewhile(lambda slot: slot <= until, self.after(start)), most))

    def _slots_around(self, moment: datetime) -> Iterator[datetime]:
        first, second = self._moments(now := self._reading(moment))
        repeats: deque[datetime] = deque()
        # Within the hour that is repeated, readings that have passed are still to come.
        for reading in croniter(self._cron, now - (second - first)).all_next(datetime):
            first, second = self._moments(reading)
            while repeats and repeats[0] < first:
                yield repeats.popleft()
            if first <= second:
                yield first
            elif not self._keeps_pace:
                yield self._jump_over(reading)
            if first < second and self._keeps_pace:
                repeats.append(second)

    def _reading(self, moment: datetime) -> datetime:
        return moment.astimezone(self._zone).replace(tzinfo=None, fold=0, microsecond=0)

    def _moments(self, reading: datetime) -> tuple[datetime, datetime]:
        """Equal on most days. In order if the clock shows it twice, and reversed if never."""
        local = reading.replace(tzinfo=self._zone)
        return local.replace(fold=0).astimezone(UTC), local.replace(fold=1).astimezone(UTC)

    def _jump_over(self, reading: datetime) -> datetime:
        first, second = self._moments(reading)
        while first > second:
            first, second = self._moments(reading := reading + MINUTE)
        return first
