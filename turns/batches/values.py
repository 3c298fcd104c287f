"""From a column's cells to a field's values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.spellings import dates, numbers
from tools.base.spellings.answers import read_yes_or_no
from tools.base.text import shorten
from tools.tables.conventions import Convention, is_ambiguous
from tools.tables.sheets import Cell, Type, Typed, name_key, tidy
from turns.batches.fields import Field, Kind

NUMERIC = (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL)
DATED = (Kind.DATE, Kind.MOMENT)
EXCEL_DIGITS = 15
# How Excel writes a number of twelve digits or more into a CSV file.
_SHORTENED = re.compile(r"\d(?:[.,]\d+)?E\+(?:1[1-9]|[2-9]\d)", re.IGNORECASE)
_DAY_COUNT = re.compile(r"\d{5}(?:[.,]\d+)?")


@dataclass(frozen=True)
class Doubt:
    """A cell that nothing in its column settles, and what it would mean by each convention."""

    text: str
    meanings: dict[str, str]


class ColumnReader:
    def __init__(self, field: Field, cells: Iterable[Cell], zone: tzinfo, answer: str = "") -> None:
        self.field, self.zone = field, zone
        self._readings: dict[Cell, dict[str, Any] | Invalid] = {}
        if field.kind in (*NUMERIC, *DATED):
            pieces = [piece for cell in cells for piece in self._pieces(cell)]
            self._readings = {piece: self._try_readings(piece) for piece in dict.fromkeys(pieces)}
            readable = (self._readings[piece] for piece in pieces)
            self.convention = Convention.of((x for x in readable if isinstance(x, dict)), answer)

    @property
    def doubt(self) -> Doubt | None:
        for piece, readings in self._readings.items():
            if isinstance(readings, dict) and is_ambiguous(readings):
                meanings = {name: _in_words(value) for name, value in readings.items()}
                return None if self.convention.is_proven else Doubt(str(piece), meanings)
        return None

    def read(self, cell: Cell) -> Any:
        """As JSON data. Raises Invalid, with the code `ambiguous` if an answer would settle it."""
        values = [self._value(piece) for piece in self._pieces(cell)]
        return values if self.field.is_list else values[0]

    def _pieces(self, cell: Cell) -> list[Cell]:
        if not self.field.is_list or isinstance(cell, Typed):
            return [cell] if cell else []
        between = r"[;|\n,]" if self.field.kind == Kind.CHOICE else r"[;|\n]"
        return [piece for each in re.split(between, cell) if (piece := tidy(each))]

    def _value(self, cell: Cell) -> Any:
        _refuse_ruined(cell, self.field.kind)
        text = str(cell)
        match self.field.kind:
            case Kind.TEXT:
                return text
            case Kind.BOOLEAN:
                return read_yes_or_no(text)
            case Kind.CHOICE:
                return _choice(text, self.field.choices)
            case Kind.JSON:
                return canonical.loads(text)
            case Kind.ANYTHING:
                return canonical.loads(text) if text.startswith(("[", "{")) else text
        return self._settled(cell)

    def _settled(self, cell: Cell) -> Any:
        if isinstance(readings := self._readings[cell], Invalid):
            raise Invalid(str(readings))
        if (value := self.convention.read(readings)) is None:
            raise self._unsettled(readings)
        if isinstance(value, date):
            return value.isoformat()
        if self.field.kind == Kind.DECIMAL:
            return f"{value:f}"
        return int(value) if value == int(value) else float(value)

    def _unsettled(self, readings: dict[str, Any]) -> Invalid:
        if not self.convention.is_mixed:
            one, other = map(_in_words, readings.values())
            message = _("This could mean %(one)s or %(other)s.") % {"one": one, "other": other}
            return Invalid(message, code="ambiguous")
        if self.field.kind in NUMERIC:
            return Invalid(_("This column mixes decimal points and decimal commas. Use one kind."))
        return Invalid(_("This column mixes day-first and month-first dates. Use one order."))

    def _try_readings(self, cell: Cell) -> dict[str, Any] | Invalid:
        if self.field.kind in DATED and _DAY_COUNT.fullmatch(str(cell)):
            # Workbooks count from 1900 or from 1904, and the number does not say which.
            return Invalid(_("This is a date shown as a number. Format the column as dates."))
        try:
            if self.field.kind == Kind.DATE:
                return dates.date_readings(str(cell))
            if self.field.kind == Kind.MOMENT:
                return dates.moment_readings(str(cell), self.zone)
            return _number_readings(cell, is_whole=self.field.kind == Kind.INTEGER)
        except Invalid as error:
            return error


def _number_readings(cell: Cell, *, is_whole: bool) -> dict[str, Decimal]:
    if isinstance(cell, Typed) and cell.type == Type.NUMBER:
        found = dict.fromkeys((numbers.POINT, numbers.COMMA), Decimal(cell.text))
    else:
        found = numbers.readings(str(cell))
    if is_whole and not (found := {mark: x for mark, x in found.items() if x == int(x)}):
        raise Invalid(_("Enter a whole number, like 12."))
    return found


def _refuse_ruined(cell: Cell, kind: Kind) -> None:
    if isinstance(cell, str):
        is_cut = bool(_SHORTENED.fullmatch(cell))
    elif cell.type == Type.ERROR:
        raise Invalid(_("The cell holds a spreadsheet's error. Mend its formula."))
    elif cell.type == Type.UNCALCULATED:
        raise Invalid(_("The formula has no stored value. Open the workbook, and save it again."))
    else:
        is_cut = cell.type == Type.NUMBER and abs(Decimal(cell.text)) >= 10**EXCEL_DIGITS
    if is_cut and kind != Kind.NUMBER:
        message = _(
            "A spreadsheet has dropped digits of this long number. Format the column as text, "
            "and enter it again."
        )
        raise Invalid(message)


def _choice(text: str, choices: tuple[Any, ...]) -> Any:
    for spell in (str, str.casefold, _loosely):
        fitting = [each for each in choices if spell(str(each)) == spell(text)]
        if len(fitting) == 1:
            return fitting[0]
    listed = shorten(", ".join(map(str, choices)), 200)
    raise Invalid(_("Use one of these: %(choices)s.") % {"choices": listed})


def _loosely(text: str) -> str:
    """Spacing and accents do not count. Other punctuation does, as in A+ and 1.5."""
    spaced = re.sub(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])", "", text)
    return name_key(spaced) if spaced.isalpha() else spaced.casefold()


def _in_words(value: Decimal | date) -> str:
    if isinstance(value, Decimal):  # With no separator, and no fraction that looks like one.
        whole, _, fraction = f"{value:f}".partition(".")
        fraction = fraction.rstrip("0")
        padded = fraction + "0" * (len(fraction) == 3)
        return f"{whole}{numbers.current_format().mark}{padded}" if fraction else whole
    return date_format(value.date() if isinstance(value, datetime) else value, "j F Y")
