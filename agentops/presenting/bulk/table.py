"""Requests side by side. A row can be ticked only if all that it would run is in the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from django.utils.translation import gettext as _

from agentops.presenting.bulk.amounts import amount_of, places_of, totals
from agentops.presenting.bulk.outliers import Column, Mark, outliers, values_of
from approvals.models import ApprovalRequest, User
from tools.base import canonical
from tools.base.secrets import SEALED
from tools.base.text import visible
from tools.declaration.modes import Mode

MOST_COLUMNS, LONGEST_VALUE, MOST_LINES = 12, 160, 4


@dataclass(frozen=True)
class Cell:
    name: str
    value: list[object]
    """One value, or none where the row lacks this name."""
    is_marked: bool
    is_left_out: bool


@dataclass
class Row:
    request: ApprovalRequest
    obstacle: str = ""
    """Why it must be opened on its own."""
    marks: list[Mark] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    minor_units: str = ""
    """Its amount as a whole number, so that a script can add it up exactly."""

    @property
    def token(self) -> str:
        """What its tick sends: the request, and the hash of what the row shows."""
        return f"{self.request.pk}:{self.request.action_hash}"

    @property
    def is_usual(self) -> bool:
        return not self.obstacle and not self.marks


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[Row]
    places: int

    @classmethod
    def of(cls, requests: Sequence[ApprovalRequest], viewer: User) -> "Table":
        columns = _columns(requests)
        rows = {each: Row(each, _obstacle(each, columns, viewer)) for each in requests}
        for request, mark in outliers(requests, columns, viewer):
            rows[request].marks.append(mark)
        amounts = {each: amount for each in requests if (amount := amount_of(each)) is not None}
        places = max(map(places_of, amounts.values()), default=0)
        for request, row in rows.items():
            row.cells = _cells(row, columns)
            if request in amounts:
                row.minor_units = f"{amounts[request]:.{places}f}".replace(".", "")
        return cls(columns, list(rows.values()), places)

    @property
    def totals(self) -> list[tuple[str, Decimal]]:
        return totals(row.request for row in self.rows)

    @property
    def can_be_ticked(self) -> bool:
        return any(not row.obstacle for row in self.rows)

    @property
    def usual(self) -> list[Row]:
        return [row for row in self.rows if row.is_usual]

    @property
    def unusual_count(self) -> int:
        return len(self.rows) - len(self.usual)

    @property
    def confirms_once(self) -> bool:
        return any(row.request.mode == Mode.CONFIRM_ONCE for row in self.rows)

    @property
    def is_irreversible(self) -> bool:
        return any(row.request.irreversible for row in self.rows)


def _columns(requests: Sequence[ApprovalRequest]) -> list[Column]:
    """Narrow rows first, so that a wide one cannot use up the room."""
    columns: dict[Column, object] = {}
    for values in sorted(map(values_of, requests), key=len):
        if len(columns | values) <= MOST_COLUMNS:
            columns |= values
    return sorted(columns, key=lambda column: column.source)


def _obstacle(request: ApprovalRequest, columns: list[Column], viewer: User) -> str:
    values = values_of(request)
    if request.editor_id == viewer.pk and not request.terms.editor_may_approve:
        return _("You edited this, so another reviewer must approve it.")
    if not values.keys() <= set(columns):
        return _("It has more values than the table has room for.")
    if not all(map(_fits, values.values())):
        return _("A value is too long or nested to show here.")
    if SEALED.search(request.arguments_text):  # Only its own page tells a false secret from a true.
        return _("It holds a masked value.")
    return ""


def _fits(value: object) -> bool:
    if isinstance(value, dict | list):
        return not value
    text = value if isinstance(value, str) else canonical.spell(value)
    return len(text) <= LONGEST_VALUE and text.count("\n") < MOST_LINES


def _cells(row: Row, columns: list[Column]) -> list[Cell]:
    values, marked = values_of(row.request), {mark.column for mark in row.marks}
    return [
        Cell(
            name=visible(each.name),
            value=[values[each]] if each in values else [],
            is_marked=each in marked,
            is_left_out=not _fits(values.get(each)),
        )
        for each in columns
    ]
