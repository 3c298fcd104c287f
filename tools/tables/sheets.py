"""What every reader gives: sheets of numbered rows."""

import json
import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.spellings.numbers import written

MOST_COLUMNS = 200
LAST_ROW = 2**20
"""Of any spreadsheet. It bounds the empty rows that a reader passes over."""
SPARE_ROWS = 50
"""Room for a title, a header and totals, beside `limits.batch_rows`."""

_BLANKS = " \t\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff"


class Type(StrEnum):
    NUMBER = "number"  # With a decimal point, whatever the workbook shows.
    MOMENT = "moment"  # In ISO 8601.
    ERROR = "error"
    UNCALCULATED = "uncalculated"


class Typed(NamedTuple):
    """A cell whose meaning the file states, so that its spelling leaves no doubt."""

    type: str
    text: str
    shown: str | None = ""
    """The id that a number's format makes of it, if any. None if we cannot tell."""
    is_grouped: bool = False
    """A whole number shown in thousands, which is what Excel makes of the list 101,102."""
    currency: str = ""
    """The currency or other unit that a number's format shows, if any."""

    def __str__(self) -> str:
        return self.shown or self.text


Cell = str | Typed


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: list[Cell]
    is_hidden: bool = False
    has_sum: bool = False

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""


class Trait(StrEnum):
    DELIMITED = "delimited"  # A stray separator shifts its cells.
    WINDOWS_1252 = "windows_1252"
    HIDDEN = "hidden"
    MERGED_CELLS = "merged_cells"
    TOO_LONG = "too_long"
    TOO_WIDE = "too_wide"


@dataclass
class Sheet:
    name: str
    rows: list[Row] = field(default_factory=list)
    """Only those that hold something."""
    traits: list[str] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)

    def add(self, row: Row) -> None:
        if self.is_cut or not any(row.cells):
            return
        if any(row.cells[MOST_COLUMNS:]):
            self.note(Trait.TOO_WIDE)
        elif len(self.rows) >= limits().batch_rows + SPARE_ROWS:
            self.note(Trait.TOO_LONG)
        else:
            del row.cells[MOST_COLUMNS:]
            self.rows.append(row)

    def note(self, trait: Trait) -> None:
        if trait not in self.traits:
            self.traits.append(trait)

    @property
    def is_cut(self) -> bool:
        return Trait.TOO_LONG in self.traits or Trait.TOO_WIDE in self.traits

    def require_whole(self) -> None:
        if Trait.TOO_LONG in self.traits:
            raise too_many_rows()
        if Trait.TOO_WIDE in self.traits:
            raise too_many_columns()


def too_many_columns() -> Invalid:
    message = _("The sheet has more than %(most)s columns. Delete those you do not need.")
    return Invalid(message % {"most": MOST_COLUMNS}, code="too_many_columns")


def too_many_rows() -> Invalid:
    message = _("The file has more than %(most)s rows (limits.batch_rows). Split it into several.")
    return Invalid(message % {"most": written(limits().batch_rows)}, code="too_many_rows")


def tidy(text: str) -> str:
    """Without what a person cannot see: stray spaces, and how accents and breaks are stored."""
    text = text.replace("\r\n", "\n").strip(_BLANKS)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def name_key(text: object) -> str:
    """The same for a name in any letter case, and with any spacing, accents or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", str(text)[:200]).casefold())


def pack(sheets: Sequence[Sheet]) -> bytes:
    return zlib.compress(json.dumps([vars(each) for each in sheets]).encode(), 1)


def unpack(packed: bytes) -> list[Sheet]:
    def row(number: int, cells: list[str | list[Any]], is_hidden: bool, has_sum: bool) -> Row:
        typed = [each if isinstance(each, str) else Typed(*each) for each in cells]
        return Row(number, typed, is_hidden, has_sum)

    return [
        Sheet(**each | {"rows": [row(*parts) for parts in each["rows"]]})
        for each in json.loads(zlib.decompress(packed))
    ]
