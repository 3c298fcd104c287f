"""Text as reportlab's paragraph markup. Every tag is ours, and every given character is escaped."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from xml.sax.saxutils import escape

from markdown_it.tree import SyntaxTreeNode as Node
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from tools.declaration.errors import ToolError
from tools.toolkits.documents.rendering import look
from tools.toolkits.documents.rendering.fonts import Face, Fonts, needs_shaping

_DRAWS_NOTHING = re.compile("[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")
_SPACES = str.maketrans(
    dict.fromkeys("\u2007\u202f", "\u00a0") | dict.fromkeys("\t\n\f\r\u2028\u2029", " ")
)
_MOST_NAMED = 8


@dataclass(frozen=True)
class Run:
    text: str = ""
    is_bold: bool = False
    is_italic: bool = False
    is_code: bool = False
    is_struck: bool = False
    is_aside: bool = False
    is_break: bool = False

    @property
    def face(self) -> Face:
        if self.is_code:
            return "mono"
        if self.is_bold:
            return "bold_italic" if self.is_italic else "bold"
        return "italic" if self.is_italic else "regular"


def runs_of(node: Node, outer: Run) -> Iterator[Run]:
    for child in node.children:
        match child.type:
            case "strong":
                yield from runs_of(child, replace(outer, is_bold=True))
            case "em":
                yield from runs_of(child, replace(outer, is_italic=True))
            case "s":
                yield from runs_of(child, replace(outer, is_struck=True))
            case "code_inline":
                yield replace(outer, text=child.content, is_code=True)
            case "softbreak":
                yield replace(outer, text=" ")
            case "hardbreak":
                yield Run(is_break=True)
            case "link" | "image":
                yield from _reference(child, outer)
            case "inline":
                yield from runs_of(child, outer)
            case _:
                yield replace(outer, text=child.content)


def _reference(node: Node, outer: Run) -> Iterator[Run]:
    """Its words and then its address, so that nothing leads where the page does not say."""
    label, aside = list(runs_of(node, outer)), replace(outer, is_aside=True)
    if node.type == "image":
        label = [replace(aside, text="[Image: " if label else "[Image"), *label]
        label.append(replace(aside, text="]"))
    yield from label
    words = "".join(run.text for run in label)
    address = str(node.attrs.get("href") or node.attrs.get("src") or "").removeprefix("mailto:")
    if details := [
        str(each) for each in (address, node.attrs.get("title")) if each and each != words
    ]:
        yield replace(aside, text=f" ({', '.join(details)})")


class Setter:
    """It gathers the characters that cannot be drawn, so that one refusal names them all."""

    def __init__(self, fonts: Fonts) -> None:
        self.fonts = fonts
        self._lacking: dict[str, None] = {}

    def markup(self, runs: list[Run]) -> str:
        return "".join("<br/>" if run.is_break else self._markup(run) for run in runs)

    def width(self, run: Run, size: float) -> float:
        return sum(stringWidth(text, font, size) for font, text in self.pieces(run))

    def draw(self, canvas: Canvas, run: Run, size: float, left: float, baseline: float) -> None:
        line = canvas.beginText(left, baseline)
        for font, text in self.pieces(run):
            line.setFont(font, size)
            line.textOut(text)
        canvas.drawText(line)

    def pieces(self, run: Run) -> list[tuple[str, str]]:
        """Each stretch of its text, after the name of its font."""
        text = unicodedata.normalize("NFC", _DRAWS_NOTHING.sub("", run.text)).translate(_SPACES)
        groups = groupby(text, lambda character: self._font(character, run.face))
        return [(font, "".join(characters)) for font, characters in groups]

    def require_all_drawn(self) -> None:
        if shaped := [each for each in self._lacking if needs_shaping(each)]:
            raise ToolError(
                "The PDF cannot show scripts that run from right to left or join their letters, "
                f"such as Arabic, Hebrew, Devanagari and Thai. The text has {_named(shaped)}."
            )
        if self._lacking:
            raise ToolError(
                f"No font has {_named([*self._lacking])}. Write the text without them, or add a "
                "TrueType font that has them to documents.fonts.fallbacks."
            )

    def _markup(self, run: Run) -> str:
        colour = f' color="{look.MUTED}"' if run.is_aside else ""
        size = ' size="-1"' if run.is_code else ""
        text = "".join(
            f'<font name="{font}"{colour}{size}>{escape(text)}</font>'
            for font, text in self.pieces(run)
        )
        return f"<strike>{text}</strike>" if run.is_struck else text

    def _font(self, character: str, face: Face) -> str:
        is_control = unicodedata.category(character) in ("Cc", "Cf")
        if (
            is_control
            or needs_shaping(character)
            or not (font := self.fonts.having(character, face))
        ):
            self._lacking[character] = None
            return self.fonts.usual(face)
        return font


def _named(characters: list[str]) -> str:
    names = (f"U+{ord(each):04X} {unicodedata.name(each, '')}" for each in characters[:_MOST_NAMED])
    more = len(characters) - _MOST_NAMED
    return ", ".join(map(str.strip, names)) + (f" and {more} more" if more > 0 else "")
