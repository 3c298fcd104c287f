"""Reading dates and times, with the day or the month first."""

import re
from contextlib import suppress
from datetime import date, datetime, time, tzinfo

from django.utils.dates import MONTHS
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.base.spellings.characters import plain_characters

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
PIVOT = 50
"""A year of two digits is in this century below it."""

_ENGLISH = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ]\s?(\d\d?)[-/. ]\s?(\d\d?)\.?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ])\s?(\d\d?)\2\s?(\d{4}|\d\d)\.?")
_DAY, _NAME, _YEAR = (
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    r"(?P<name>[^\W\d]{3,})",
    r"(?P<year>\d{4}|\d\d)",
)
_GAP = r"[-/., ]+"
_NAMED = [
    re.compile(f"{_DAY}{_GAP}(?:of )?{_NAME}{_GAP}{_YEAR}"),
    re.compile(f"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}"),
    re.compile(rf"(?P<year>\d{{4}}){_GAP}{_NAME}{_GAP}{_DAY}"),
]
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d{1,9})?)?)"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)


def date_readings(text: str) -> dict[str, date]:
    """The date under each order with which the text makes sense. Raises Invalid."""
    days, at = _split(text)
    if at is not None and at.replace(tzinfo=None) != time():  # Spreadsheets add a midnight.
        raise Invalid(_("Enter the date alone, without a time."), code="not_a_date")
    return days


def moment_readings(text: str, zone: tzinfo) -> dict[str, datetime]:
    """The same for a date with a time, which is in `zone` unless it names its own."""
    days, at = _split(text)
    at = at or time()
    return {order: datetime.combine(day, at, at.tzinfo or zone) for order, day in days.items()}


def read_date(text: str) -> date:
    found = date_readings(text)
    _refuse_two(set(found.values()))
    return next(iter(found.values()))


def read_moment(text: str, zone: tzinfo) -> datetime:
    found = moment_readings(text, zone)
    _refuse_two({each.date() for each in found.values()})
    return next(iter(found.values()))


def _refuse_two(days: set[date]) -> None:
    if len(days) > 1:
        one, other = (date_format(each, "j M Y") for each in sorted(days))
        message = _("This could mean %(one)s or %(other)s. Write it as one of those.")
        raise Invalid(message % {"one": one, "other": other}, code="ambiguous")


def _split(text: str) -> tuple[dict[str, date], time | None]:
    plain = _WEEKDAY.sub("", " ".join(plain_characters(text[:100]).lower().split()))
    clock = _TIME.search(plain)
    days = {}
    for order, parts in _orders(plain[: clock.start()] if clock else plain).items():
        with suppress(ValueError):
            days[order] = date(_full_year(parts[0]), int(parts[1]), int(parts[2]))
    if not days:
        raise Invalid(_("Enter a real date, like 2030-01-31 or 31 Jan 2030."), code="not_a_date")
    return days, _time_of(clock) if clock else None


def _orders(text: str) -> dict[str, tuple[str, ...]]:
    """A year, a month and a day for each order."""
    if found := _YEAR_LAST.fullmatch(text):
        first, gap, second, year = found.groups()
        if gap == "-" and len(first) == len(year) == 2:  # 26-03-04 may also begin with its year.
            raise Invalid(_("Write the year with four digits."), code="not_a_date")
        day_first, month_first = (year, second, first), (year, first, second)
        # Nobody who puts the month first writes dots.
        return {DAY_FIRST: day_first, MONTH_FIRST: day_first if gap == "." else month_first}
    parts: tuple[str, ...] = ()
    if found := _YEAR_FIRST.fullmatch(text):
        parts = tuple(filter(None, found.groups()))
    elif found := next(filter(None, (each.fullmatch(text) for each in _NAMED)), None):
        parts = (found["year"], str(_month(found["name"])), found["day"])
    return dict.fromkeys((DAY_FIRST, MONTH_FIRST), parts) if parts else {}


def _month(name: str) -> int:
    """By its English name or the reader's, whole or cut short. 0 if there is none."""
    for names in (_ENGLISH, [str(each).lower() for each in MONTHS.values()]):
        fitting = [number for number, each in enumerate(names, start=1) if each.startswith(name)]
        if len(fitting) == 1:
            return fitting[0]
    return 0


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < PIVOT else 1900)


def _time_of(clock: re.Match[str]) -> time:
    hour, zone = int(clock["hour"]), clock["zone"] or ""
    if clock["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if clock["half"].startswith("p") else 0)
    try:
        return time.fromisoformat(f"{hour:02}{clock['rest']}{'Z' if zone.isalpha() else zone}")
    except ValueError:
        raise Invalid(_("Enter a real time, like 09:30."), code="not_a_date") from None
