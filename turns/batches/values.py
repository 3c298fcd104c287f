"""From a column's cells to a field's values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.spellings import dates, numbers
from tools.base.spellings.answers import read_yes_or_no
from tools.base.spellings.currencies import split_currency
from tools.base.text import shorten
from tools.tables.conventions import Convention, is_ambiguous
from tools.tables.sheets import Cell, Type, Typed, name_key, tidy
from turns.batches.fields import Field, Kind

NUMERIC = (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL)
DATED = (Kind.DATE, Kind.MOMENT)
EXCEL_DIGITS = 15
YES, NO = "yes", "no"
# How spreadsheets write a number of twelve digits or more into a CSV file.
_SHORTENED = re.compile(r"-?\d(?:[.,]\d+E\+?|E\+)0*(?:1[1-9]|[2-9]\d|[1-9]\d\d)", re.IGNORECASE)
# A shorter id loses digits too, if its column was formatted so.
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_IN_FIGURES = re.compile(r"\d\d?([-/])\d\d?\1\d\d")
_IN_GROUPS = re.compile(r"\d\s+\d|(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")
_DAY_COUNT = re.compile(r"\d{5}(?:[.,]\d+)?")


@dataclass(frozen=True)
class Doubt:
    """A cell that nothing in its column settles, and what it would mean by each convention."""

    text: str
    meanings: dict[str, str]


class ColumnReader:
    def __init__(
        self,
        field: Field,
        cells: Iterable[Cell],
        zone: tzinfo,
        answer: str = "",
        *,
        currency_fits: str = NO,
    ) -> None:
        """`currency_fits` is the answer about `written_currency`, and blank until there is one."""
        self.field, self.zone, self.currency_fits = field, zone, currency_fits
        self._currencies: dict[Cell, str] = {}
        self._readings: dict[Cell, dict[str, Any] | Invalid] = {}
        if field.kind in (*NUMERIC, *DATED):
            clear = (cell for cell in cells if not self._is_unclear_list(cell))
            pieces = [piece for cell in clear for piece in self._pieces(cell)]
            self._readings = {piece: self._try_readings(piece) for piece in dict.fromkeys(pieces)}
            if field.kind in NUMERIC:
                amounts = (x for x, found in self._readings.items() if isinstance(found, dict))
                self._currencies = {x: name for x in amounts if (name := _currency(x))}
            else:
                self._readings |= _maybe_swapped(pieces)
            readable = (self._readings[piece] for piece in pieces)
            self.convention = Convention.of((x for x in readable if isinstance(x, dict)), answer)

    @property
    def doubt(self) -> Doubt | None:
        for piece, readings in self._readings.items():
            if isinstance(readings, dict) and is_ambiguous(readings):
                meanings = {name: _in_words(value) for name, value in readings.items()}
                return None if self.convention.is_proven else Doubt(str(piece), meanings)
        return None

    @cached_property
    def written_currency(self) -> str:
        """The column's only currency, if its text names it. No field says which one it takes."""
        is_written = any(isinstance(each, str) for each in self._currencies)
        return self._named[0] if is_written and len(self._named) == 1 else ""

    @cached_property
    def _named(self) -> list[str]:
        return sorted(set(self._currencies.values()))

    def read(self, cell: Cell) -> Any:
        """As JSON data. Raises Invalid, with the code `ambiguous` if an answer would settle it."""
        if self._is_unclear_list(cell):
            message = _(
                "This could be one number or several. Put ; after each number, and do not "
                "separate thousands."
            )
            raise Invalid(message)
        values = [self._value(piece) for piece in self._pieces(cell)]
        return values if self.field.is_list else values[0]

    def _is_unclear_list(self, cell: Cell) -> bool:
        """101,102 and 1,5 may each be two numbers. In 1,5;2,5 the commas are decimal marks."""
        if not self.field.is_list or self.field.kind not in NUMERIC:
            return False
        if isinstance(cell, Typed):
            return cell.is_grouped
        if "," in cell and not re.search("[;|]", cell):
            return True
        return any(_IN_GROUPS.search(str(each)) for each in self._pieces(cell))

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
        if cell in self._currencies:
            self._require_currency_to_fit()
        if (value := self.convention.read(readings)) is None:
            raise self._unsettled(readings)
        if isinstance(value, date):
            return value.isoformat()
        if self.field.kind == Kind.INTEGER and value != int(value):
            raise Invalid(_("Enter a whole number, like 12."))
        if self.field.kind == Kind.DECIMAL:
            return f"{value:f}"
        return int(value) if value == int(value) else float(value)

    def _require_currency_to_fit(self) -> None:
        if len(self._named) > 1:
            message = _("This column mixes currencies or units: %(names)s. Make a batch for each.")
            raise Invalid(message % {"names": shorten(", ".join(self._named), 60)})
        if self.written_currency and self.currency_fits != YES:
            message = _("Enter the number alone, in the currency that the field takes.")
            raise Invalid(message, code="invalid" if self.currency_fits else "ambiguous")

    def _unsettled(self, readings: dict[str, Any]) -> Invalid:
        if is_ambiguous(readings) and not self.convention.is_mixed:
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
            return _number_readings(cell)
        except Invalid as error:
            return error


def _number_readings(cell: Cell) -> dict[str, Decimal]:
    if isinstance(cell, Typed) and cell.type == Type.NUMBER:
        return dict.fromkeys((numbers.POINT, numbers.COMMA), Decimal(cell.text))
    return numbers.readings(split_currency(str(cell))[1])


def _currency(cell: Cell) -> str:
    return cell.currency if isinstance(cell, Typed) else split_currency(cell)[0]


def _maybe_swapped(cells: Sequence[Cell]) -> dict[Cell, Invalid]:
    """A spreadsheet that expects the other order swaps 03/04/2026, and leaves 23/04/2026 text."""
    if not any(isinstance(each, str) and _IN_FIGURES.match(each) for each in cells):
        return {}
    message = _(
        "Other dates in this column are text, so a spreadsheet may have swapped this one's day "
        "and month. Check the dates, and write them all like 2030-01-31."
    )
    return {
        each: Invalid(message)
        for each in cells
        if isinstance(each, Typed) and each.type == Type.MOMENT
        if (day := each.text[8:10]) <= "12" and day != each.text[5:7]
    }


def _refuse_ruined(cell: Cell, kind: Kind) -> None:
    if isinstance(cell, str):
        is_rounded = kind != Kind.DECIMAL and _SCIENTIFIC.fullmatch(cell)
        is_cut = bool(is_rounded or _SHORTENED.fullmatch(cell))
    elif cell.shown is None and kind in (Kind.TEXT, Kind.ANYTHING):
        message = _("The cell's format shows something else than it holds. Enter it as text.")
        raise Invalid(message)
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
