"""From HTML to the text that a person would read, with its headings, lists, tables and links."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urljoin

from tools.base.text import shorten
from tools.declaration.errors import ToolError

UNSEEN = {"iframe", "script", "style", "svg", "template", "title"}
# These always have an end tag, so it is certain where a hidden one stops.
HIDEABLE = {"a", "article", "aside", "div", "form", "nav", "section", "span", "table", "ul"}
PARAGRAPHS = {"article", "blockquote", "dl", "figure", "hr", "p", "pre", "section", "table"}
LINES = {
    *("address", "aside", "br", "caption", "dd", "details", "div", "dt", "fieldset", "figcaption"),
    *("footer", "form", "header", "li", "main", "nav", "ol", "option", "summary", "tr", "ul"),
}
HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
# Without these, 10² is 102, and a price that was struck out runs into the new one.
MARKS = {"sup": ("^", ""), "del": ("~~", "~~"), "s": ("~~", "~~"), "strike": ("~~", "~~")}
LONGEST_LINK = 500
MOST_SPANNED = 12
LONGEST_CELL = 300  # A longer one only lays out the page, and keeps its paragraphs.
RAISED = re.compile(r"[-+\u2212\u2013]|\d")
PIECE = 2**17
MOST_GAPS = 100_000
"""In one tag. Each may begin an attribute, for which the parser takes hundreds of bytes."""
TAG, GAP = re.compile("</?[a-zA-Z]"), re.compile(r"""[\s/"']""")


@dataclass(frozen=True)
class Readable:
    title: str
    text: str


def readable(html: str, url: str) -> Readable:
    reader = _Reader(url, link_characters=len(html) + 10 * LONGEST_LINK)
    # The parser raises at an unknown <![section]> and at a reference of thousands of digits.
    html = re.sub(r"&#[0-9]{20,}", "\ufffd", html.replace("<![", "<! ["))
    # It is never closed: that takes quadratic time over unfinished tags. The <br> flushes it.
    html = re.sub(r"\r\n?", "\n", html) + "<br>"
    for start in range(0, len(html), PIECE):
        reader.take(html[start : start + PIECE])
    return Readable(shorten(" ".join("".join(reader.title).split()), 300), "".join(reader.parts))


class _Reader(HTMLParser):
    def __init__(self, url: str, link_characters: int) -> None:
        super().__init__()
        self.title: list[str] = []
        self.parts: list[str] = []
        self._base, self._link_characters = url, link_characters
        self._unseen, self._depth = "", 0
        self._is_preformatted = False
        # What is owed before the next word, so that an empty element leaves nothing behind.
        self._breaks, self._gap, self._marker = 0, "", ""
        self._link, self._is_link_open = "", False
        self._cells = 0
        self._spanned = 0
        """The further columns that the last cell covers."""
        self._cell_room = 0
        self._mark = ""
        self._numbers: list[int | None] = []
        """For each open list, its next number, or None if it has bullets."""

    def take(self, piece: str) -> None:
        """A tag is parsed in one go, so it is measured while it is still unfinished."""
        held, self.rawdata = self.rawdata, ""
        if TAG.match(held) and len(GAP.findall(held)) > MOST_GAPS:
            raise ToolError(
                "The page cannot be read: one of its tags has more than "
                f"{MOST_GAPS:,} spaces, slashes and quotes."
            )
        self.feed(held + piece)  # Together, so that the parser has no cause to wait for more.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = dict(attrs)
        if self._unseen:
            self._depth += tag == self._unseen
        elif tag in UNSEEN or (tag in HIDEABLE and _is_hidden(named)):
            self._unseen, self._depth = tag, 1
        elif tag == "base":
            self._base = self._absolute(named.get("href")) or self._base
        elif tag == "a":
            self._end_link()
            self._link = self._absolute(named.get("href"))
        elif tag == "img":
            self.handle_data(f" {named.get('alt') or ''} ")
        elif tag in ("td", "th"):
            self._begin_cell(_number(named.get("colspan"), 1))
        elif tag in MARKS:
            self._mark = MARKS[tag][0]
        else:
            if tag in ("ol", "ul"):
                self._numbers.append(_number(named.get("start"), 1) if tag == "ol" else None)
            self._break(tag)
            self._marker = self._item(named) if tag == "li" else HEADINGS.get(tag, self._marker)
            self._is_preformatted |= tag == "pre"
            self._cells = 0 if tag == "tr" else self._cells

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._depth -= tag == self._unseen
            self._unseen = self._unseen if self._depth else ""
        elif tag == "a":
            self._end_link()
        elif tag in MARKS:
            self._end_mark(tag)
        else:
            if tag in ("ol", "ul"):
                del self._numbers[-1:]
            self._break(tag)
            self._marker = "" if tag == "li" or tag in HEADINGS else self._marker
            self._is_preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._unseen == "title":
            self.title.append(data)
        if self._unseen or not data:
            return
        if self._is_preformatted:
            self._write(data)
            return
        self._gap = self._gap or " " * data[0].isspace()
        if words := data.split():
            self._write(" ".join(words))
            self._gap = " " * data[-1].isspace()

    def _write(self, text: str) -> None:
        before = ("\n" * self._breaks or self._gap) if self.parts else ""
        opening = "[" if self._link and not self._is_link_open else ""
        # Only a raised number would be misread. "1st" and a note's "[2]" stay as they are.
        mark = "" if self._mark == "^" and not RAISED.match(text) else self._mark
        self.parts.append(before + self._marker + mark + opening + text)
        self._breaks, self._gap, self._marker, self._mark = 0, "", "", ""
        self._is_link_open = bool(self._link)
        self._cell_room -= len(text)

    def _break(self, tag: str) -> None:
        breaks = 2 if tag in PARAGRAPHS or tag in HEADINGS else int(tag in LINES)
        if tag in ("tr", "table") or tag in HEADINGS:
            self._cell_room = 0
        if breaks and self._cell_room > 0:  # A row stays on one line.
            self._gap = " "
        else:
            self._breaks = max(self._breaks, breaks)

    def _begin_cell(self, columns: int) -> None:
        """An empty or merged cell keeps its bar, so that the next value stays in its column."""
        if self._cells:
            self._gap = " "
            self._write("|" + " |" * self._spanned)
            self._gap = " "
        self._cells += 1
        self._spanned, self._cell_room = min(columns, MOST_SPANNED) - 1, LONGEST_CELL

    def _item(self, named: dict[str, str | None]) -> str:
        if not self._numbers or (following := self._numbers[-1]) is None:
            return "- "
        number = _number(named.get("value"), following)
        self._numbers[-1] = number + 1
        return f"{number}. "

    def _end_mark(self, tag: str) -> None:
        if self.parts and not self._mark:
            self.parts.append(MARKS[tag][1])
        self._mark = ""

    def _end_link(self) -> None:
        if self._is_link_open:
            self.parts.append(f"]({self._link})")
        self._link, self._is_link_open = "", False

    def _absolute(self, href: str | None) -> str:
        """Links share a budget, or many short ones under a long base would swell the text."""
        if not href or href.startswith("#") or self._link_characters <= 0:
            return ""
        try:
            url = urljoin(self._base, href.strip())
        except ValueError:
            return ""
        self._link_characters -= len(url)
        is_useful = url.startswith(("http://", "https://", "mailto:")) and len(url) <= LONGEST_LINK
        return url if is_useful else ""


def _is_hidden(named: dict[str, str | None]) -> bool:
    """What is hidden "until-found" is only folded away, and a browser's search opens it."""
    return "hidden" in named and named["hidden"] != "until-found"


def _number(text: str | None, otherwise: int) -> int:
    return int(text) if text and re.fullmatch(r"[0-9]{1,6}", text) else otherwise
