"""Finding the table in a sheet: its header, its records, and the rows that are neither."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from openpyxl.utils.cell import get_column_letter

from tools.tables.sheets import SPARE_ROWS, Row, Sheet, Trait, name_key

NO_HEADER = 0
_TOTAL = re.compile(
    r"(grand|sub|sous)?(total[est]?|totaux)|(eind|sub)?totaal|(total|del)summa?"
    r"|(gesamt|zwischen|end|teil)?(summe|ergebnis)|gesamt(betrag)?|insgesamt"
    r"|yhteensa|razem|celkem|osszesen|toplam|итого|всего|合計|合计|総計|总计|小計"
)
_ALSO_A_NAME = re.compile(r"sum(of.+)?|summa|suma|som|soma|somme|somma|ialt")
_COUNT = re.compile(r"\d+ \w+")


def likeliest_sheet(sheets: Sequence[Sheet], names: Collection[str]) -> Sheet:
    def fit(sheet: Sheet) -> tuple[bool, int, bool]:
        known = max((_known(row, names) for row in sheet.rows[:SPARE_ROWS]), default=0)
        return Trait.HIDDEN not in sheet.traits, known, len(sheet.rows) > 1

    return max(sheets, key=fit)


def likeliest_header(sheet: Sheet, names: Collection[str]) -> int:
    """The row with most of the names. With none, the first that is about as wide as the rest."""
    if not (top := sheet.rows[:SPARE_ROWS]):
        return NO_HEADER
    if _known(best := max(top, key=lambda row: _known(row, names)), names):
        return best.number
    widths = [sum(map(bool, row.cells)) for row in top]
    return next(row.number for row, each in zip(top, widths, strict=True) if each * 2 > max(widths))


def _known(row: Row, names: Collection[str]) -> int:
    return len({key for cell in row.cells if (key := name_key(cell)) in names})


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    is_hidden: bool = False

    @property
    def letter(self) -> str:
        return get_column_letter(self.index + 1)


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_row: int

    @cached_property
    def header(self) -> Row:
        return next((row for row in self.sheet.rows if row.number == self.header_row), Row(0, []))

    @cached_property
    def rows(self) -> list[Row]:
        """Below the header, and without its repeats at page breaks."""
        below = (row for row in self.sheet.rows if row.number > self.header_row)
        return [row for row in below if row.cells != self.header.cells]

    @cached_property
    def columns(self) -> list[Column]:
        rows = [self.header, *(row for row in self.rows if not self.is_shifted(row))]
        filled = {at for row in rows for at, cell in enumerate(row.cells) if cell}
        hidden = self.sheet.hidden_columns
        return [Column(at, str(self.header.cell(at)), at in hidden) for at in sorted(filled)]

    def is_shifted(self, row: Row) -> bool:
        """Whether an unquoted separator, as in 1,234.50, has pushed cells into the next column."""
        width = len(self.header.cells)
        if Trait.DELIMITED not in self.sheet.traits or not 0 < width < len(row.cells):
            return False
        return any(row.cells[width:]) or len(row.cells) > self._usual_width

    @cached_property
    def _usual_width(self) -> int:
        counts = Counter(len(row.cells) for row in self.rows)
        return min(counts, key=lambda width: (-counts[width], width))


def is_total(row: Row) -> bool:
    """A sum of the cells above, or a word for one with nothing but figures beside it."""
    if row.has_sum:
        return True
    label, *rest = (cell for cell in row.cells if cell)
    if not rest or not isinstance(label, str) or not _names_a_total(label):
        return False
    texts = (each for each in rest if isinstance(each, str) and not _COUNT.fullmatch(each))
    return not any(re.search(r"[^\W\d]{4}", each) for each in texts)


def _names_a_total(label: str) -> bool:
    """As in Sum, Total général, Total (2 orders) and Oslo Total."""
    words = label.partition("(")[0].split()
    if not 0 < len(words) <= 4 or len(label) > 60:
        return False
    if _ALSO_A_NAME.fullmatch(name_key("".join(words))):
        return True
    return any(_TOTAL.fullmatch(name_key(each)) for each in (words[0], words[-1]))
