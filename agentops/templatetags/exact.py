"""Showing values from users, models and tools exactly, and never as markup."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import groupby
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from tools.base import canonical, secrets
from tools.base.spellings.numbers import written
from tools.base.text import is_hidden, shorten, visible
from tools.declaration.files import File, as_file

register = template.Library()

_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


Path = tuple[str | int, ...]
Marks = Mapping[Path, Collection[str]]


@register.filter
def masked(text: object) -> str:
    """For prose. The other filters mask too."""
    return secrets.masked(str(text))


@register.filter
def abridged(text: object, length: int) -> str:
    """Masked first, as half a secret would not be known for one."""
    return shorten(masked(text), length)


@register.filter
def spelt(text: object) -> SafeString:
    """Hidden characters and secrets become marks, which typed text cannot imitate."""
    between = secrets.SEALED.split(str(text))[::2]
    if len(between) == 1:
        return unmasked(between[0])
    mask = format_html(
        '<span class="word" title="{}">{}</span>', _("A sealed secret"), secrets.MASK
    )
    return mark_safe(mask.join(map(unmasked, between)))


@register.filter
def unmasked(text: str) -> SafeString:
    if (text.isascii() and text.isprintable()) or not any(map(is_hidden, set(text))):
        return escape(text)
    return _joined(
        format_html('<mark title="{}">{}</mark>', _("Hidden characters"), visible("".join(run)))
        if hidden
        else escape("".join(run))
        for hidden, run in groupby(text, is_hidden)
    )


@register.filter
def named(name: str) -> SafeString:
    """A plain name reads as words. Any other is shown as it is, so that no two look alike."""
    if _SNAKE_CASE.fullmatch(name):
        return escape(name.replace("_", " ").capitalize())
    return format_html("<code>{}</code>", spelt(name))


@register.filter
def exactly(value: object, marks: Marks | None = None, path: Path = ()) -> SafeString:
    """A JSON value as labelled rows and lists, with every digit and character.

    `marks` has the texts to highlight, by the path of the value that holds them.
    """
    marked = marks.get(path, ()) if marks else ()
    if file := as_file(value):
        return _file(file, marks.get((*path, "name"), ()) if marks else ())
    if isinstance(value, dict) and value:
        rows = [
            format_html(
                "<div><dt>{}</dt><dd>{}</dd></div>",
                named(name),
                exactly(each, marks, (*path, name)),
            )
            for name, each in value.items()
        ]
        return format_html('<dl class="values">{}</dl>', _joined(rows))
    if isinstance(value, list) and value:
        members = [
            format_html("<li>{}</li>", exactly(each, marks, (*path, at)))
            for at, each in enumerate(value)
        ]
        return format_html('<ol class="values">{}</ol>', _joined(members))
    if isinstance(value, str) and value:
        is_padded = value != value.strip()
        return format_html(
            '<bdi class="{}">{}</bdi>',
            "text padded" if is_padded else "text",  # Not translated: classes.
            _traced(value, marked),
        )
    if isinstance(value, int | float) and not isinstance(value, bool):
        return format_html(
            '<span class="number">{}</span>', _traced(canonical.spell(value), marked)
        )
    words = {"null": _("not set"), "true": _("yes"), "false": _("no")}
    word = words.get(canonical.spell(value), _("empty"))
    return format_html('<span class="word">{}</span>', word)


@register.filter
def stored(text: str) -> SafeString:
    """The same, for JSON that is kept as text."""
    return exactly(json.loads(text))


def _file(file: File, marked: Collection[str]) -> SafeString:
    address = reverse("admin:named_file", args=[file.sha256])
    if not secrets.SEALED.search(file.name):
        address += f"?{urlencode({'name': file.name})}"
    size = ngettext("%(size)s byte", "%(size)s bytes", file.size) % {"size": written(file.size)}
    return format_html(
        '<span class="named-file"><b><bdi>{name}</bdi></b> <a href="{address}">{download}</a><br>'
        '<small class="muted">{size} · {kind}<br>SHA-256 <code>{digest}</code></small></span>',
        name=_traced(file.name, marked),
        address=address,
        download=_("Download"),
        size=size,
        kind=spelt(file.media_type),
        digest=file.sha256,
    )


def _mark(text: str) -> SafeString:
    link = '<a class="traced" href="#provenance" title="{}">{}</a>'
    return format_html(link, _("Also in untrusted content"), spelt(text))


def _traced(text: str, marked: Collection[str]) -> SafeString:
    """The longest mark comes first, and none may cut into a sealed secret."""
    if not marked:
        return spelt(text)
    if text.strip() in marked:
        return _mark(text)
    pieces = [secrets.SEALED.pattern, *map(re.escape, sorted(marked, key=len, reverse=True))]
    parts, end = [], 0
    for found in re.finditer("|".join(pieces), text):
        if found[0] in marked:
            parts += [spelt(text[end : found.start()]), _mark(found[0])]
            end = found.end()
    return _joined([*parts, spelt(text[end:])])


def _joined(parts: Iterable[SafeString]) -> SafeString:
    return mark_safe("".join(parts))
