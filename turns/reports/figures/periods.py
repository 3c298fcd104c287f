"""A range of time, cut into the bars of a chart by the person's own clock."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from django.db.models import TextChoices
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tools.base import clock
from tools.base.errors import Invalid

MOST_DAYS = 366
MOST_DAILY_BARS = 31
YEARS = range(2000, 3000)


class Preset(TextChoices):
    HOUR = "1h", gettext_lazy("1 hour")
    DAY = "24h", gettext_lazy("24 hours")
    WEEK = "7d", gettext_lazy("7 days")
    MONTH = "30d", gettext_lazy("30 days")
    QUARTER = "90d", gettext_lazy("90 days")


class Step(StrEnum):
    MINUTES = "5 minutes"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"


@dataclass(frozen=True)
class Period:
    edges: list[datetime]
    """In UTC. A bar holds its first edge, and not the next."""
    step: Step
    preset: Preset | None = None

    @property
    def since(self) -> datetime:
        return self.edges[0]

    @property
    def until(self) -> datetime:
        return self.edges[-1]


def period_of(preset: str = "", first: date | None = None, last: date | None = None) -> Period:
    """Chosen days come before a preset, and with neither it is the last 7 days."""
    now = timezone.localtime(clock.now())
    if first or last:
        return _days(*_checked(first, last or now.date()))
    chosen = Preset(preset or Preset.WEEK)
    if chosen == Preset.HOUR:
        begun = now.replace(minute=now.minute - now.minute % 5, second=0, microsecond=0)
        return Period(_ending_with(begun, timedelta(minutes=5), 12), Step.MINUTES, chosen)
    if chosen == Preset.DAY:
        begun = now.replace(minute=0, second=0, microsecond=0)
        return Period(_ending_with(begun, timedelta(hours=1), 24), Step.HOUR, chosen)
    days = int(chosen.removesuffix("d"))
    return _days(now.date() - timedelta(days=days - 1), now.date(), chosen)


def _checked(first: date | None, last: date) -> tuple[date, date]:
    if first is None:
        raise Invalid.field("first_day", _("Give the first day too."))
    for name, day in (("first_day", first), ("last_day", last)):
        if day.year not in YEARS:
            raise Invalid.field(name, _("Use a year from 2000 to 2999."))
    if last < first:
        raise Invalid.field("first_day", _("The first day must not come after the last."))
    if (last - first).days >= MOST_DAYS:
        raise Invalid.field("first_day", _("Choose at most %(most)s days.") % {"most": MOST_DAYS})
    return first, last


def _ending_with(begun: datetime, step: timedelta, bars: int) -> list[datetime]:
    return [begun.astimezone(UTC) + step * number for number in range(1 - bars, 2)]


def _days(first: date, last: date, preset: Preset | None = None) -> Period:
    count = (last - first).days + 1
    since, until = _midnight(first), _midnight(last + timedelta(days=1))
    if count == 1:  # On the day that the clocks change, it has 23 or 25 hours.
        hours = (since + timedelta(hours=number) for number in range(26))
        return Period([*(hour for hour in hours if hour < until), until], Step.HOUR, preset)
    step, size = (Step.DAY, 1) if count <= MOST_DAILY_BARS else (Step.WEEK, 7)
    ends = [_midnight(first + timedelta(days=number)) for number in range(count, 0, -size)]
    return Period([since, *reversed(ends)], step, preset)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone()).astimezone(UTC)
