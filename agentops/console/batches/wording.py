"""Fields, values and statuses as a batch's pages show them."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from tools.base import canonical
from tools.base.text import shorten
from turns.batches.fields import Field, Kind
from turns.batches.preview import Preview
from turns.batches.progress import BatchStatus, RowStatus
from turns.batches.tasks import Task

LONGEST_VALUE = 2000

# The status that `badge` draws each like. Any other is its own.
_LOOKS: dict[str, str] = {
    RowStatus.INCOMPLETE: "partly_done",
    BatchStatus.DRAFT: "superseded",
    BatchStatus.FINISHED: "completed",
    BatchStatus.STOPPED: "needs_operator",
}


def look_of(status: str, *, has_failures: bool = False) -> str:
    if status == BatchStatus.FINISHED and has_failures:
        return "partly_done"
    return _LOOKS.get(status, status)


def what_it_takes(of: Field) -> str:
    words = {
        Kind.INTEGER: _("A whole number"),
        Kind.NUMBER: _("A number"),
        Kind.DECIMAL: _("A number"),
        Kind.BOOLEAN: _("Yes or no"),
        Kind.CHOICE: shorten(", ".join(map(str, of.choices)), 200),
        Kind.DATE: _("A date"),
        Kind.MOMENT: _("A date and a time"),
        Kind.JSON: _("JSON"),
    }.get(of.kind, _("Text"))
    if of.is_list:
        return _("%(kind)s. Put a semicolon between several.") % {"kind": words}
    return words


@dataclass(frozen=True)
class Line:
    task: Task
    values: list[tuple[Field, str]]
    """As they will be submitted. For a row that cannot be, as the file has them."""
    errors: list[tuple[str, str]]

    @classmethod
    def of(cls, task: Task, preview: Preview) -> "Line":
        values = [
            (each.field, _spelt(task.value_of(each.field) if task.is_good else each.cell(task.row)))
            for each in preview.sources
        ]
        titles = {each.name: each.title for each in preview.form.fields}
        errors = [(titles.get(each.place, each.place), each.message) for each in task.errors]
        return cls(task, values, errors)


def _spelt(value: Any) -> str:
    if value is None:
        return ""
    is_json = isinstance(value, bool | list | dict)
    return shorten(canonical.spell(value) if is_json else str(value), LONGEST_VALUE)
