"""A figure's values and times, in the reader's format."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.utils import dateformat, timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, ngettext_lazy, pgettext

from approvals.people.locality import with_zone
from tools.base.spellings.numbers import written
from turns.reports.figures.catalogue import Figure, Unit
from turns.reports.figures.measures import Measure
from turns.reports.figures.periods import Period, Step

MINUTE, HOUR, DAY = 60, 3600, 86400
STEPS = {
    Step.MINUTES: gettext_lazy("Each bar is 5 minutes."),
    Step.HOUR: gettext_lazy("Each bar is an hour."),
    Step.DAY: gettext_lazy("Each bar is a day."),
    Step.WEEK: gettext_lazy("Each bar is 7 days, though the first may be fewer."),
}
TURNS = ngettext_lazy("%(count)s turn", "%(count)s turns", "number")
REQUESTS = ngettext_lazy("%(count)s request", "%(count)s requests", "number")
NOUNS = {
    Measure.QUEUE_WAIT: ngettext_lazy("%(count)s wait", "%(count)s waits", "number"),
    Measure.RESUME: ngettext_lazy("%(count)s resume", "%(count)s resumes", "number"),
    Measure.WRITE: ngettext_lazy("%(count)s write", "%(count)s writes", "number"),
    Measure.PROMPT: ngettext_lazy("%(count)s prompt", "%(count)s prompts", "number"),
    Measure.GROWTH: ngettext_lazy("%(count)s session", "%(count)s sessions", "number"),
    **dict.fromkeys([Measure.DECISION, Measure.APPROVAL_RESUME, Measure.REQUEST], REQUESTS),
}


def counted(figure: Figure, count: int) -> str:
    """As in "12 requests": so many of what this figure's rows are."""
    other = REQUESTS if figure.name == "request_age" else TURNS
    noun = NOUNS.get(figure.measure, other) if figure.measure else other
    return str(noun % {"number": count, "count": written(count)})


def amount(value: float, unit: Unit) -> str:
    if unit == Unit.SECONDS:
        return _duration(value)
    if unit == Unit.SHARE:  # Rounding must not hide the one failure in ten thousand.
        percent = min(max(value * 100, 0.1), 99.9) if 0 < value < 1 else value * 100
        return _("%(share)s%%") % {"share": _short(percent)}
    if unit == Unit.DOLLARS:
        places = next((each for each in (2, 4, 6) if value >= 10 ** (1 - each)), 8)
        needed = len(f"{value:.{places}f}".partition(".")[2].rstrip("0"))
        return _("$%(dollars)s") % {"dollars": written(value, max(needed, 2))}
    return written(round(value))


def tokens(value: float) -> str:
    count = round(value)
    return ngettext("%(count)s token", "%(count)s tokens", abs(count)) % {"count": written(count)}


def duration_unit(seconds: float) -> float:
    """The size of the unit in which so long a time is written."""
    sizes = ((DAY, 2 * DAY), (HOUR, 2 * HOUR), (MINUTE, 2 * MINUTE), (1, 1))
    return next((size for size, least in sizes if seconds >= least), 0.001)


def in_unit(seconds: float, size: float) -> str:
    if size == DAY:
        words = _("%(number)s d")
    elif size == HOUR:
        words = _("%(number)s h")
    elif size == MINUTE:
        words = _("%(number)s min")
    else:
        words = _("%(number)s s") if size == 1 else _("%(number)s ms")
    return words % {"number": _short(seconds / size)}


def bar_names(period: Period) -> list[tuple[str, str]]:
    """Each bar's short name for the axis, and its whole one."""
    day, names = pgettext("date format", "j M"), []
    for start, end in pairwise(period.edges):
        if period.step in (Step.MINUTES, Step.HOUR):
            names.append((_at(start, "H:i"), with_zone(start, pgettext("date format", "j M, H:i"))))
        elif period.step == Step.DAY:
            names.append((_at(start, day), _at(start, pgettext("date format", "D j M"))))
        else:
            last = _at(end - timedelta(seconds=1), day)
            names.append((_at(start, day), _span(_at(start, day), last)))
    return names


def between(since: datetime, until: datetime) -> str:
    if any(_at(each, "His") != "000000" for each in (since, until)):
        pattern = pgettext("date format", "j M Y, H:i")
        return _span(_at(since, pattern), _at(until, pattern))
    pattern = pgettext("date format", "j M Y")
    first, last = _at(since, pattern), _at(until - timedelta(seconds=1), pattern)
    return first if first == last else _span(first, last)


def _span(first: str, last: str) -> str:
    return _("%(first)s to %(last)s") % {"first": first, "last": last}


def _at(moment: datetime, pattern: str) -> str:
    return dateformat.format(timezone.localtime(moment), pattern)


def _duration(seconds: float) -> str:
    size = duration_unit(seconds)
    return in_unit(round(seconds, 3), size)


def _short(number: float) -> str:
    return written(number, 0 if abs(number) >= 100 or round(number, 1) % 1 == 0 else 1)
