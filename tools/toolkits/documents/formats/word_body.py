"""Word's markup as text, in the order of the page.

python-docx's own `text` would drop what matters here: tracked insertions, content controls, text
boxes and nested tables.
"""

import re
from collections.abc import Iterator
from typing import Any

from tools.toolkits.documents.formats.rows import row_line
from tools.toolkits.documents.formats.word_labels import Labels, W, value_of

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {f"{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
_ADDED, _REMOVED = ("ins", "moveTo"), ("del", "moveFrom")
_NOT_TEXT = {"pPr", "rPr", "sdtPr", "instrText", "rt", *_REMOVED}
_ON = ("1", "true", "on")
_WINGDINGS = {0x20: " ", 0xFE: "☑", 0xFD: "☒", 0xA8: "☐", 0x6F: "☐", 0xFC: "✓", 0xFB: "✗"}
_NUMBER = re.compile(r"[-+\u2212\u2013]?\d|[-\u2212\u2013]$")  # Its sign may be a run of its own.
_NOTES = {
    _ADDED + _REMOVED: "It has tracked changes. The text is as if all of them were accepted.",
    ("vanish",): "It has text that is formatted as hidden. That text is included.",
    ("oMath",): "It has equations, whose layout is lost.",
    ("blip", "imagedata"): "It has pictures, which were not read.",
    ("altChunk", "OLEObject", "chart", "relIds"): (
        "It has charts, diagrams or embedded documents, which were not read."
    ),
}


class Body:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._seen: set[str] = set()
        self.cited: set[tuple[str, str]] = set()
        """The kind and id of each note that the text refers to."""

    def text(self, element: Any) -> str:
        self._seen.update(map(_name, element.iter()))
        return "\n\n".join(self._blocks(element))

    @property
    def has_pictures(self) -> bool:
        return bool(self._seen & {"blip", "imagedata"})

    @property
    def notes(self) -> list[str]:
        return [note for names, note in _NOTES.items() if self._seen.intersection(names)]

    def _blocks(self, element: Any) -> Iterator[str]:
        for block in _within(element, "p", "tbl"):
            text = self._table(block) if _name(block) == "tbl" else self._paragraph(block)
            if text:
                yield text

    def _paragraph(self, paragraph: Any) -> str:
        text = "".join(self._pieces(paragraph)).strip()
        if not text and paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None:
            return ""  # And it takes no number.
        label = self._labels.next_for(paragraph)
        return label + text if text else ""

    def _pieces(self, element: Any) -> Iterator[str]:
        for child in _children(element):
            if (name := _name(child)) == "t":
                yield _as_drawn(child.text or "", _font_of(element))
            elif name == "r":
                yield _as_formatted("".join(self._pieces(child)), child)
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "sym":
                yield _symbol(child)
            elif name == "symEx":  # An emoji.
                yield _emoji(child)
            elif name in ("checkBox", "ddList"):
                yield _chosen(child)
            elif name in _REFERENCES:
                self.cited.add(cited := (_REFERENCES[name], child.get(f"{W}id")))
                yield "[{} {}]".format(*cited)
            elif name == "txbxContent":
                yield "\n" + "\n".join(self._blocks(child)) + "\n"
            else:
                yield from self._pieces(child)

    def _table(self, table: Any) -> str:
        rows = (row for row in _within(table, "tr") if row.find(f"{W}trPr/{W}del") is None)
        return "\n".join(row_line(self._cells(row)) for row in rows)

    def _cells(self, row: Any) -> Iterator[str]:
        """With an empty one for each column that is skipped or merged, so that columns line up."""
        yield from [""] * _columns(value_of(row, "trPr/gridBefore") or "0")
        for cell in _within(row, "tc"):
            yield " ".join(self._blocks(cell))
            yield from [""] * (_columns(value_of(cell, "tcPr/gridSpan") or "1") - 1)


def _within(element: Any, *names: str) -> Iterator[Any]:
    """The nearest descendants with these names, through whatever wraps them."""
    for child in _children(element):
        yield from [child] if _name(child) in names else _within(child, *names)


def _children(element: Any) -> list[Any]:
    children = [child for child in element if _name(child) not in _NOT_TEXT]
    return children[:1] if _name(element) == "AlternateContent" else children  # All say the same.


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _columns(count: str) -> int:
    return min(int(count), 63)  # As many as Word allows.


def _as_formatted(text: str, run: Any) -> str:
    """Only where the format changes the meaning: a price struck out, or 10² which is not 102."""
    if text.strip() and any(
        value_of(run, f"rPr/{each}", "1") in _ON for each in ("strike", "dstrike")
    ):
        return f"~~{text}~~"
    is_raised = value_of(run, "rPr/vertAlign") == "superscript"
    return f"^{text}" if is_raised and _NUMBER.match(text) else text


def _chosen(field: Any) -> str:
    if _name(field) == "checkBox":
        state = value_of(field, "checked", "1") or value_of(field, "default", "1")
        return "☒" if state in _ON else "☐"
    options = dict(enumerate(each.get(f"{W}val", "") for each in field.iter(f"{W}listEntry")))
    return str(options.get(int(value_of(field, "result") or value_of(field, "default") or 0), ""))


def _symbol(element: Any) -> str:
    character = chr(int(element.get(f"{W}char", "FFFD"), 16))
    drawn = _as_drawn(character, element.get(f"{W}font", ""))
    return "\ufffd" if "\uf000" <= drawn <= "\uf0ff" else drawn  # In a font that we do not know.


def _emoji(element: Any) -> str:
    codes = (value for key, value in element.attrib.items() if key.endswith("}char"))
    return chr(int(next(codes, "FFFD"), 16))


def _font_of(run: Any) -> str:
    fonts = run.find(f"{W}rPr/{W}rFonts")
    return "" if fonts is None else str(fonts.get(f"{W}ascii", ""))


def _as_drawn(text: str, font: str) -> str:
    """These fonts draw other characters than are stored: in Symbol, an m is the µ of 5 µg."""
    if font not in ("Symbol", "Wingdings"):
        return text
    return re.sub("[ -\xff\uf020-\uf0ff]", lambda found: _glyph(ord(found[0]) & 0xFF, font), text)


def _glyph(place: int, font: str) -> str:
    if font == "Wingdings":
        return _WINGDINGS.get(place, "\ufffd")
    from reportlab.pdfbase.rl_codecs import RL_Codecs  # Few documents need it.

    RL_Codecs.register()
    return bytes([place]).decode("symbol", "replace")
