"""Each row of a table as the task that it would submit, or as its errors."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from tools.base import canonical
from tools.base.errors import FieldError, Invalid
from tools.base.limits import limits
from tools.base.text import shorten
from tools.tables.layout import Column, Table
from tools.tables.sheets import Cell, Row
from turns.actions.submit import normalize_input
from turns.batches.choices import Choices
from turns.batches.fields import Field, Form, Kind
from turns.batches.values import NUMERIC, ColumnReader
from turns.models import AgentVersion
from turns.models.batch import Batch


@dataclass
class Task:
    row: Row
    message: str = ""
    input: dict[str, Any] = field(default_factory=dict)
    errors: list[FieldError] = field(default_factory=list)
    is_unclear: bool = False
    """It has a value that waits for an answer."""
    fingerprint: str = ""
    duplicate_of: int | None = None
    ran_in: Batch | None = None

    @property
    def is_good(self) -> bool:
        return bool(self.fingerprint)

    def value_of(self, of: Field) -> Any:
        return self.message if of.is_message else _group(self.input, of).get(of.path[-1])


@dataclass(frozen=True)
class Source:
    """Where a field's values come from."""

    field: Field
    column: Column | None
    fixed: str
    reader: ColumnReader

    def cell(self, row: Row) -> Cell:
        return row.cell(self.column.index) if self.column else self.fixed


def question_key(of: Field, column: Column) -> str:
    """By column, so that an answer never passes to another one."""
    return f"{column.letter}.{'decimal_mark' if of.kind in NUMERIC else 'date_order'}"


def currency_key(of: Field, column: Column) -> str:
    """By field too: that one field takes a currency says nothing of another."""
    return f"{column.letter}.{of.name}.currency"


def sources_of(form: Form, table: Table, rows: Sequence[Row], choices: Choices) -> list[Source]:
    by_letter, zone = {each.letter: each for each in table.columns}, ZoneInfo(choices.zone)
    rows, sources = [row for row in rows if not table.is_shifted(row)], []
    for each in form.fields:
        fixed = choices.fixed.get(each.name, "")
        if column := by_letter.get(choices.columns.get(each.name, "")):
            answer = choices.answers.get(question_key(each, column), "")
            fits = choices.answers.get(currency_key(each, column), "")
            cells = [row.cell(column.index) for row in rows]
            reader = ColumnReader(each, cells, zone, answer, currency_fits=fits)
        else:
            reader = ColumnReader(each, [fixed], zone)
        sources.append(Source(each, column, fixed, reader))
    return sources


class TaskReader:
    def __init__(
        self, version: AgentVersion, form: Form, table: Table, sources: Sequence[Source]
    ) -> None:
        self.version, self.form, self.table, self.sources = version, form, table, sources

    def read(self, row: Row) -> Task:
        task = Task(row)
        if self.table.is_shifted(row):
            message = _("The row has more cells than the header. Put quotes around each value.")
            task.errors.append(FieldError((), message))
            return task
        for path in self.form.groups:
            _made(task.input, path)
        for source in self.sources:
            self._fill(task, source)
        for each in self.form.fields:
            if each.needs_null and (len(each.path) == 1 or _group(task.input, each)):
                _group(task.input, each).setdefault(each.path[-1], None)
        if not task.errors and not task.is_unclear:
            self._validate(task)
        return task

    def _fill(self, task: Task, source: Source) -> None:
        of, cell = source.field, source.cell(task.row)
        if not cell:
            if of.is_required:
                task.errors.append(FieldError(of.path, _("This is empty, and it is needed.")))
            return
        try:
            value = source.reader.read(cell)
        except Invalid as error:
            if error.code == "ambiguous" and source.column:
                task.is_unclear = True
            else:
                words = {"value": shorten(str(cell), 60), "error": error}
                task.errors.append(FieldError(of.path, _("“%(value)s”: %(error)s") % words))
            return
        if of.is_message:
            task.message = value
        else:
            _made(task.input, of.path[:-1])[of.path[-1]] = value

    def _validate(self, task: Task) -> None:
        if len(task.message.encode()) > limits().arguments_bytes:
            task.errors.append(FieldError(("message",), _("This is too long.")))
            return
        try:
            task.input = json.loads(normalize_input(self.version, task.message, task.input))
        except Invalid as error:
            task.errors += error.fields or [FieldError((), str(error))]
            return
        for each in self.form.barred:  # A default secret is sealed again in the turn's session.
            _group(task.input, each).pop(each.path[-1], None)
        task.fingerprint = self._fingerprint(task)

    def _fingerprint(self, task: Task) -> str:
        """Of the values that mean something, so that 40 is 40.00 and a new empty field is none."""
        values = {
            each.name: _plain_decimals(value) if each.kind == Kind.DECIMAL else value
            for each in self.form.fields
            if (value := task.value_of(each)) not in (None, "")
        }
        return hashlib.sha256(canonical.spell([self.version.agent_id, values]).encode()).hexdigest()


def _plain_decimals(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain_decimals(each) for each in value]
    text = str(value)
    return text.rstrip("0").rstrip(".") if "." in text else text


def _group(values: dict[str, Any], of: Field) -> dict[str, Any]:
    """The object that holds the field, or an empty one."""
    for name in of.path[:-1]:
        values = values.get(name) or {}
    return values


def _made(values: dict[str, Any], path: Sequence[str]) -> dict[str, Any]:
    for name in path:
        values = values.setdefault(name, {})
    return values
