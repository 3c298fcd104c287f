"""An HTML mail, redrawn so that it can load, run and hide nothing, and lead nowhere.

nh3 parses it as a browser would, and drops scripts. None of what is left is passed on as it is:
each element becomes a span of ours, which cannot close the box around it or pass for a heading.
"""

import re
from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from agentops.templatetags.exact import spelt

MOST_TAGS, MOST_DEPTH, LONGEST_INLINE_DATA = 5000, 40, 40

# Not translated: names of elements.
LOOKS = {
    tag: look
    for look, tags in {
        "block": "div section article header footer center form tr li dt dd caption address",
        "paragraph": "p blockquote ul ol dl table",
        "heading": "h1 h2 h3 h4 h5 h6",
        "lines": "pre",
        "cell": "td th",
        "strong": "b strong",
        "slanted": "i em",
        "struck": "s del strike",
        "link": "a",
    }.items()
    for tag in tags.split()
}
VOID = {"br", "hr", "img", "area", "source", "input"}
# Not translated: names of elements.
PLAIN = {
    "html",
    "head",
    "body",
    "br",
    "hr",
    "img",
    "span",
    "font",
    "u",
    "small",
    "big",
    "sub",
    "sup",
}
PLAIN |= {"code", "thead", "tbody", "tfoot", "col", "colgroup"}
LOADING = ("src", "srcset", "background", "poster")

_SCHEME = re.compile(r"(?<![a-z0-9+.-])([a-z][a-z0-9+.-]{0,30}):")
_STYLE_ADDRESS = re.compile(r"""url\(\s*+(?:&quot;|["'])?([^\s"'()]++)""", re.IGNORECASE)
_TAG = re.compile(r"<([a-zA-Z][^\s/>]{0,30})")
_ACTIVE = re.compile(
    r"(?i)<!--|<!\[|@import|image-set|\bbackground(?=\s*=)|&#\w+;(?=[^<>]{0,200}>)|\\(?=[^<>]{0,200}>)"
)
_SPACE = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class InertMail:
    body: SafeString
    images: list[str]
    """The address of each that was blocked."""
    left_out: int
    """Characters."""
    unshown: list[str]
    """What the source holds that a mail program may show or follow, and that this does not."""


def inert_mail(html: str) -> InertMail:
    kept = "<".join(html.split("<")[: MOST_TAGS + 1])
    redrawing = _Redrawing()
    redrawing.feed(
        nh3.clean(
            kept,
            tags={*LOOKS, *VOID, "body", "video"},
            attributes={"*": {"href", "action", "alt", *LOADING}},
            # Each target is to be read, javascript: above all. None stays an attribute.
            url_schemes=set(_SCHEME.findall(re.sub(r"[\t\r\n]", "", unescape(kept)).lower())),
            link_rel=None,
        )
    )
    redrawing.close()
    styled = [each.removesuffix("&quot;") for each in _STYLE_ADDRESS.findall(kept)]
    images = [_short(each) for each in (*redrawing.images, *styled)]
    return InertMail(
        mark_safe("".join(redrawing.drawn)), images, len(html) - len(kept), _unshown(kept)
    )


def _unshown(html: str) -> list[str]:
    """By its spelling, since any parser may read odd markup otherwise than a mail program does."""
    tags = {name.lower() for name in _TAG.findall(html)} - {*LOOKS, *PLAIN}
    return list(dict.fromkeys([*(f"<{tag}>" for tag in sorted(tags)), *_ACTIVE.findall(html)]))


class _Redrawing(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.drawn: list[str] = []
        self.images: list[str] = []
        self.open: list[tuple[str, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        loaded = [given[name] for name in LOADING if name in given]
        self.images += loaded
        target = _target(tag, given)
        if tag in ("br", "hr"):
            self.drawn.append("<br>")
        elif tag == "img" or (tag in VOID and loaded):
            words = format_html("{} {}", _("Blocked image"), spelt(given.get("alt", "")))
            self.drawn.append(format_html('<span class="word">{}</span>', words))
        elif tag in VOID:
            self.drawn.append(target)
        elif tag in LOOKS and len(self.open) < MOST_DEPTH:
            self.drawn.append(f'<span class="mail-{LOOKS[tag]}">')
            self.open.append((tag, f"</span>{' ' if LOOKS[tag] == 'cell' else target}"))
        else:
            self.open.append((tag, f" {target}"))

    def handle_endtag(self, tag: str) -> None:
        if self.open:
            self.drawn.append(self.open.pop()[1])

    def handle_data(self, data: str) -> None:
        keeps_lines = any(tag == "pre" for tag, _ending in self.open)
        self.drawn.append(spelt(data if keeps_lines else _SPACE.sub(" ", data)))


def _target(tag: str, given: dict[str, str]) -> str:
    address = given.get("action" if tag == "form" else "href")
    if address is None or tag not in ("a", "area", "form"):
        return ""
    shown = format_html('<bdi dir="ltr">{}</bdi>', spelt(_short(address)))
    words = mark_safe(escape(_("leads to %(address)s")) % {"address": shown})
    return format_html(' <span class="mail-target">{}</span>', words)


def _short(address: str) -> str:
    """Only inline data is cut. An address can carry a secret out in its last characters."""
    is_data = address.startswith("data:") and len(address) > LONGEST_INLINE_DATA
    return f"{address[:LONGEST_INLINE_DATA]}…" if is_data else address
