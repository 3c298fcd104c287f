"""Moments and durations in words, by the product's clock."""

from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from tools.base import clock

register = template.Library()

MINUTE, HOUR, DAY = 60, 3600, 86400


@register.filter
def ago(moment: datetime) -> SafeString:
    seconds = (clock.now() - moment).total_seconds()
    return _time(moment, f"{roughly(seconds)} ago" if seconds >= MINUTE else "just now")


@register.filter
def left(moment: datetime) -> SafeString:
    seconds = (moment - clock.now()).total_seconds()
    return _time(moment, f"{roughly(seconds)} left" if seconds > 0 else "no time left")


@register.filter
def due(moment: datetime) -> SafeString:
    seconds = (moment - clock.now()).total_seconds()
    return _time(moment, f"in {roughly(seconds)}" if seconds >= 1 else "now")


@register.filter
def is_soon(moment: datetime) -> bool:
    return (moment - clock.now()).total_seconds() < HOUR


@register.filter
def time_of_day(moment: datetime) -> SafeString:
    return _time(moment, f"{moment:%H:%M:%S}")


@register.filter
def until(start: datetime, end: datetime) -> str:
    seconds = (end - start).total_seconds()
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else roughly(seconds)


@register.filter
def so_far(start: datetime) -> str:
    return roughly(max(0, (clock.now() - start).total_seconds()))


@register.filter
def roughly(seconds: float) -> str:
    for size, unit, from_count in ((DAY, "days", 2), (HOUR, "h", 2), (MINUTE, "min", 1)):
        if seconds >= size * from_count:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def _time(moment: datetime, words: str) -> SafeString:
    title = f"{moment:%d %b %Y, %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), title, words)
