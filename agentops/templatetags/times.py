"""Moments and durations in words, by the product's clock and in the reader's time zone."""

from datetime import datetime

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from approvals.people.locality import local, with_zone
from tools.base import clock
from tools.base.spellings.numbers import written

register = template.Library()

MINUTE, HOUR, DAY = 60, 3600, 86400


@register.filter
def ago(moment: datetime) -> SafeString:
    seconds = (clock.now() - moment).total_seconds()
    if seconds < MINUTE:
        return _time(moment, _("just now"))
    return _time(moment, _("%(duration)s ago") % {"duration": roughly(seconds)})


@register.filter
def left(moment: datetime) -> SafeString:
    seconds = (moment - clock.now()).total_seconds()
    if seconds <= 0:
        return _time(moment, _("no time left"))
    return _time(moment, _("%(duration)s left") % {"duration": roughly(seconds)})


@register.filter
def due(moment: datetime) -> SafeString:
    seconds = (moment - clock.now()).total_seconds()
    if seconds < 1:
        return _time(moment, _("now"))
    return _time(moment, _("in %(duration)s") % {"duration": roughly(seconds)})


@register.filter
def is_soon(moment: datetime) -> bool:
    return (moment - clock.now()).total_seconds() < HOUR


@register.filter
def time_of_day(moment: datetime) -> SafeString:
    return _time(moment, f"{local(moment):%H:%M:%S}")


@register.filter
def to_the_minute(moment: datetime) -> SafeString:
    # Translators: The letters are those of Django's date filter.
    return _time(moment, with_zone(moment, pgettext("date format", "j M Y, H:i")))


@register.filter
def to_the_second(moment: datetime) -> SafeString:
    return _time(moment, with_zone(moment, pgettext("date format", "j M Y, H:i:s")))


@register.filter
def without_zone(moment: datetime) -> SafeString:
    """For a column whose heading names the zone."""
    return _time(moment, dateformat.format(local(moment), pgettext("date format", "j M Y, H:i:s")))


@register.simple_tag
def time_zone() -> str:
    return timezone.get_current_timezone_name().replace("_", " ")


@register.filter
def until(start: datetime, end: datetime) -> str:
    seconds = (end - start).total_seconds()
    if seconds >= 1:
        return roughly(seconds)
    count = round(seconds * 1000)
    return ngettext("%(count)s ms", "%(count)s ms", count) % {"count": count}


@register.filter
def so_far(start: datetime) -> str:
    return roughly(max(0, (clock.now() - start).total_seconds()))


@register.filter
def roughly(seconds: float) -> str:
    if seconds >= 2 * DAY:
        words = ngettext("%(count)s day", "%(count)s days", count := round(seconds / DAY))
    elif seconds >= 2 * HOUR:
        words = ngettext("%(count)s h", "%(count)s h", count := round(seconds / HOUR))
    elif seconds >= MINUTE:
        words = ngettext("%(count)s min", "%(count)s min", count := round(seconds / MINUTE))
    else:
        words = ngettext("%(count)s s", "%(count)s s", count := round(seconds))
    return words % {"count": written(count)}


def _time(moment: datetime, words: str) -> SafeString:
    title = with_zone(moment, pgettext("date format", "d M Y, H:i:s"))
    if not title.endswith(zone := time_zone()):
        title = f"{title} ({zone})"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), title, words)
