"""A model's Markdown, as HTML that loads nothing, runs nothing and hides no destination.

The parser is told to pass no markup on, and the cleaner then allows only what the rules below
write. Either would be enough alone.
"""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import nh3
from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from tools.base.secrets import masked
from tools.base.text import shorten, storable, visible

register = template.Library()

LONGEST = 50_000
MOST_BRACKETS = 300
MOST_MARKS = 5_000
MOST_CELLS = 10_000

Tokens = Sequence[Token]
Env = dict[str, Any]

_HOST = re.compile(r"[a-z0-9._:-]+")
_MARK = re.compile(r"[*_`~<>&\\\n]|[-+.)][ \t]")
_DEEP_QUOTE = re.compile(r"^(?:[-+*.)\d \t]*+>){5}", re.MULTILINE)
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]+")


@register.filter
def markdown(text: object) -> SafeString:
    """It is a `div`, so do not put it in a `p`."""
    source = re.sub("\r\n?", "\n", masked(storable(str(text or ""))))
    if not source.strip():
        return SafeString()
    html = _formatted(source) if _is_affordable(source) else _plain(source)
    # Only now are characters that were written as entities in the open.
    html = _REORDERING.sub(lambda found: f"<mark>{visible(found[0])}</mark>", masked(html))
    return format_html('<div class="markdown">{}</div>', mark_safe(_CLEANER.clean(html)))


def _is_affordable(source: str) -> bool:
    """Each bracket starts a search for its end, and a table's short rows are filled with cells."""
    if len(source) > LONGEST or source.count("[") > MOST_BRACKETS or _DEEP_QUOTE.search(source):
        return False
    blocks = (block.split("\n") for block in source.split("\n\n") if "|" in block)
    cells = sum(len(lines) * (1 + max(line.count("|") for line in lines)) for lines in blocks)
    return cells <= MOST_CELLS and len(_MARK.findall(source)) <= MOST_MARKS


def _formatted(source: str) -> str:
    tokens = _PARSER.parse(source)
    if any(token.level >= _PARSER.options["maxNesting"] - 1 for token in tokens):
        return _plain(source)  # The parser has silently dropped what lies deeper.
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _plain(source: str) -> str:
    note = _("This is too long or too intricate to format, so it is shown as it was written.")
    return format_html('<p class="muted">{}</p><p class="prose">{}</p>', note, source)


def _destination(address: str) -> str:
    """The host or the recipients. Nothing for an address that may not be a link."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    if parts.scheme == "mailto":
        return visible(unquote(address.partition(":")[2]))
    is_web = parts.scheme in ("http", "https") and _HOST.fullmatch(parts.hostname or "")
    return str(parts.hostname) if is_web else ""


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_destination(url))


class _Renderer(RendererHTML):
    """Each public method writes the token of its name."""

    def image(self, tokens: Tokens, at: int, *_rest: object) -> str:
        address = self._address(tokens[at], "src")
        words = _("Image not loaded: %(address)s") % {"address": address}
        return format_html('{} <span class="aside">({})</span>', tokens[at].content, words)

    def link_open(self, tokens: Tokens, at: int, _options: object, env: Env) -> str:
        """One inside another is only text, or it would take the place of the outer one's host."""
        env.setdefault("links", []).append(at)
        is_outermost = len(env["links"]) == 1
        return f'<a href="{escape(self._address(tokens[at], "href"))}">' if is_outermost else ""

    def link_close(self, tokens: Tokens, at: int, _options: object, env: Env) -> str:
        start = env["links"].pop()
        if env["links"]:
            return ""
        address = self._address(tokens[start], "href")
        words = "".join(each.content for each in tokens[start:at])
        destination = _destination(address)
        # In https://bank.example@evil.example, even the whole address misleads.
        if words == destination or (words == address and "@" not in address):
            return "</a>"
        shown = shorten(destination, 300)
        return format_html('</a> <span class="aside">(<bdi>{}</bdi>)</span>', shown)

    def heading_open(self, tokens: Tokens, at: int, *_rest: object) -> str:
        """No real heading: the page's outline is ours, wherever the text is put."""
        return '<p class="title major">' if tokens[at].tag in ("h1", "h2") else '<p class="title">'

    def heading_close(self, *_rest: object) -> str:
        return "</p>"

    def table_open(self, *_rest: object) -> str:
        return f'<div class="scrolls" aria-label="{escape(_("Table"))}"><table>'

    def table_close(self, *_rest: object) -> str:
        return "</table></div>"

    def td_open(self, tokens: Tokens, at: int, *_rest: object) -> str:
        """The stock rule aligns with `style`, which the content security policy forbids."""
        side = str(tokens[at].attrs.get("style", "")).partition(":")[2]
        return f'<{tokens[at].tag} class="{side}">' if side else f"<{tokens[at].tag}>"

    th_open = td_open

    def _address(self, token: Token, attribute: str) -> str:
        return str(token.attrs.get(attribute, ""))


# A reference would let a short text repeat a long address without bound.
_PARSER = _Parser("commonmark", {"html": False, "breaks": True}, renderer_cls=_Renderer)
_PARSER.enable(["table", "strikethrough"]).disable("reference")

_BLOCKS = {"p", "ul", "ol", "blockquote", "table", "pre"}
_INLINE = {"a", "bdi", "br", "code", "em", "mark", "s", "span", "strong"}
_SIDES = {"left", "center", "right"}
_CLEANER = nh3.Cleaner(
    tags={*_BLOCKS, *_INLINE, "div", "hr", "li", "thead", "tbody", "tr", "th", "td"},
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}, "div": {"aria-label"}},
    allowed_classes={
        "p": {"title", "major", "muted", "prose"},
        "span": {"aside"},
        "div": {"scrolls"},
        "th": _SIDES,
        "td": _SIDES,
    },
    set_tag_attribute_values={
        **{tag: {"dir": "auto"} for tag in _BLOCKS},
        "div": {"role": "group", "tabindex": "0"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="nofollow noopener noreferrer",  # Not translated: it is for browsers.
)
