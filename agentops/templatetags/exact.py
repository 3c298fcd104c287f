"""Showing values from users, models and tools exactly, and never as markup."""

import json
import re
from collections.abc import Iterable
from itertools import groupby

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from tools.base import canonical
from tools.base.text import is_hidden, visible

register = template.Library()

_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


@register.filter
def spelt(text: object) -> SafeString:
    """Hidden characters become marked escapes, which typed text cannot imitate."""
    return _joined(
        format_html('<mark title="Hidden characters">{}</mark>', visible("".join(run)))
        if hidden
        else escape("".join(run))
        for hidden, run in groupby(str(text), is_hidden)
    )


@register.filter
def named(name: str) -> SafeString:
    """A plain name reads as words. Any other is shown as it is, so that no two look alike."""
    if _SNAKE_CASE.fullmatch(name):
        return escape(name.replace("_", " ").capitalize())
    return format_html("<code>{}</code>", spelt(name))


@register.filter
def exactly(value: object) -> SafeString:
    """A JSON value as labelled rows and lists, with every digit and character."""
    if isinstance(value, dict) and value:
        rows = [
            format_html("<div><dt>{}</dt><dd>{}</dd></div>", named(name), exactly(each))
            for name, each in value.items()
        ]
        return format_html('<dl class="values">{}</dl>', _joined(rows))
    if isinstance(value, list) and value:
        members = [format_html("<li>{}</li>", exactly(each)) for each in value]
        return format_html('<ol class="values">{}</ol>', _joined(members))
    if isinstance(value, str) and value:
        is_padded = value != value.strip()
        return format_html(
            '<bdi class="{}">{}</bdi>', "text padded" if is_padded else "text", spelt(value)
        )
    if isinstance(value, int | float) and not isinstance(value, bool):
        return format_html('<span class="number">{}</span>', canonical.spell(value))
    words = {"null": "not set", "true": "yes", "false": "no"}
    return format_html('<span class="word">{}</span>', words.get(canonical.spell(value), "empty"))


@register.filter
def stored(text: str) -> SafeString:
    """The same, for JSON that is kept as text."""
    return exactly(json.loads(text))


def _joined(parts: Iterable[SafeString]) -> SafeString:
    return mark_safe("".join(parts))
