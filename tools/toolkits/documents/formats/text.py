"""What every reader is given, and what it gives."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tools.base.text import shorten, storable
from tools.toolkits.documents.errors import too_long
from tools.toolkits.documents.settings import DocumentSettings

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_AS_TYPED = _LIGATURES | {0xAD: ""}
_WORD = re.compile(r"\w\S*")


@dataclass(frozen=True)
class Reading:
    settings: DocumentSettings
    progress: Callable[[int, int], None]
    stop_if_told: Callable[[], None]


class Part(NamedTuple):
    """A page of a PDF, a sheet of a workbook, or all of any other document."""

    text: str
    page: int | None = None
    sheet: str | None = None


Parts = Generator[Part, None, None]


class Span(NamedTuple):
    """Where a part's own text lies in the whole."""

    start: int
    end: int
    page: int | None
    sheet: str | None


@dataclass
class Text:
    format: str
    whole: str = ""
    """With a line like `[Page 3]` above each page or sheet."""
    spans: list[Span] = field(default_factory=list)
    words: int = 0
    notes: list[str] = field(default_factory=list)
    """What a reader of this text should know about the file."""

    def fill(self, parts: Iterable[Part], most: int) -> None:
        pieces, length = list[str](), 0
        for text, page, sheet in parts:
            if length + len(text) > most:
                raise too_long(most)
            text = _as_typed(text)
            label = f"[Page {page}]\n" if page else f"[Sheet {sheet}]\n" if sheet else ""
            lead = "\n\n" * bool(pieces) + label
            pieces += [lead, text]
            start, length = length + len(lead), length + len(lead) + len(text)
            self.spans.append(Span(start, length, page, sheet))
            self.words += sum(1 for _ in _WORD.finditer(text))
        self.whole = "".join(pieces)

    @property
    def pages(self) -> int | None:
        return self.spans[-1].page if self.spans else None

    def page_at(self, offset: int) -> int | None:
        after = bisect_right(self.spans, offset, key=lambda span: span.end)
        return self.spans[min(after, len(self.spans) - 1)].page if self.spans else None

    def excerpt(self, length: int) -> str:
        starts = (
            self.whole[span.start : min(span.end, span.start + 4 * length)]
            for span in self.spans[:20]
        )
        return shorten(" ".join(" ".join(starts).split()), length)


def _as_typed(text: str) -> str:
    text = storable(text)
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_AS_TYPED))
