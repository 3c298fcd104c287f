"""What starting a draft would do. It is worked out afresh each time, and changes nothing."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils.translation import gettext as _

from tools.base import canonical
from tools.base.limits import limits
from tools.base.secrets import new_wrapped_key, opened
from tools.tables.layout import Table, is_total
from tools.tables.sheets import Row, Sheet, too_many_rows, unpack
from turns.actions.submit import current_version
from turns.batches import questions
from turns.batches.choices import Choices
from turns.batches.fields import Form
from turns.batches.lookups import already_started
from turns.batches.repeats import earlier_runs, same_file
from turns.batches.tasks import Source, Task, TaskReader, sources_of
from turns.models import AgentVersion
from turns.models.batch import Batch, BatchFile


@dataclass(frozen=True)
class Preview:
    batch: Batch
    version: AgentVersion
    form: Form
    choices: Choices
    sheets: list[Sheet]
    table: Table
    sources: list[Source]
    questions: list[questions.Question]
    tasks: list[Task]
    same_file: Batch | None

    @cached_property
    def good(self) -> list[Task]:
        return [each for each in self.tasks if each.is_good]

    @cached_property
    def faulty(self) -> list[Task]:
        return [each for each in self.tasks if each.errors]

    @cached_property
    def duplicates(self) -> list[Task]:
        return [each for each in self.good if each.duplicate_of]

    @cached_property
    def repeats(self) -> list[Task]:
        return [each for each in self.good if each.ran_in]

    @cached_property
    def earlier(self) -> list[Batch]:
        """The batches in which some of these rows ran."""
        return list(dict.fromkeys(each.ran_in for each in self.good if each.ran_in))

    @cached_property
    def obstacles(self) -> list[str]:
        """Why it cannot start, whatever the person would leave out."""
        if found := list(self._unfilled()):
            return found
        if not all(each.answer for each in self.questions):
            return [_("Answer each question about the file first.")]
        if not self.tasks:
            return [_("There are no rows below the header.")]
        return [] if self.good else [_("Every row has an error. Mend the file or the columns.")]

    def _unfilled(self) -> Iterator[str]:
        for each in self.sources:
            if each.field.is_required and not each.column and not each.fixed:
                message = _("Choose a column for %(field)s, or give it a fixed value.")
                yield message % {"field": each.field.title}
        if not any(each.column for each in self.sources):
            yield _("No column is used. Choose at least one.")

    @cached_property
    def digest(self) -> str:
        """Start must name it, so that what starts is what was seen."""
        rows = [
            [each.row.number, each.is_good and [each.message, each.input], bool(each.ran_in)]
            for each in self.tasks
        ]
        answered = replace(self.choices, answers={each.key: each.answer for each in self.questions})
        text = canonical.spell([str(self.batch.pk), self.version.pk, answered.text, rows])
        return hashlib.sha256(text.encode()).hexdigest()


def sheets_of(batch: Batch) -> list[Sheet]:
    if file := BatchFile.objects.filter(batch=batch).first():
        return unpack(bytes(file.sheets))
    raise already_started()


def require_within_limits(table: Table) -> None:
    table.sheet.require_whole()
    most = limits().batch_rows
    if len(table.rows) > most and sum(not is_total(row) for row in table.rows) > most:
        raise too_many_rows()


def preview_of(batch: Batch) -> Preview:
    """For a draft that the caller found with `find_batch`, and so owns."""
    version = current_version(batch.agent.name, batch.owner)
    form, choices, sheets = Form.of(version), Choices.parse(batch.choices_text), sheets_of(batch)
    form.require_fillable()
    table = choices.table_in(sheets)
    asked, rows = _records(table, choices)
    sources = sources_of(form, table, rows, choices)
    asked += questions.about_values(sources, choices)
    with opened(new_wrapped_key()):  # Validation wants a vault, though no secret comes in.
        tasks = list(map(TaskReader(version, form, table, sources).read, rows))
    _mark_repeats(batch, [each for each in tasks if each.is_good])
    return Preview(
        batch, version, form, choices, sheets, table, sources, asked, tasks, same_file(batch)
    )


def _records(table: Table, choices: Choices) -> tuple[list[questions.Question], list[Row]]:
    """Hidden rows and totals are tasks only if the person says so."""
    rows, asked = table.rows, []
    kinds = [
        (questions.about_hidden, _is_hidden),
        (questions.about_totals, is_total),
    ]
    for ask, is_odd in kinds:
        if odd := [row.number for row in rows if is_odd(row)]:
            asked.append(ask(odd, choices))
            if asked[-1].answer != questions.INCLUDE:
                rows = [row for row in rows if not is_odd(row)]
    return asked, rows


def _is_hidden(row: Row) -> bool:
    return row.is_hidden


def _mark_repeats(batch: Batch, good: list[Task]) -> None:
    first: dict[str, int] = {}
    ran = earlier_runs(batch, [each.fingerprint for each in good])
    for task, ran_in in zip(good, ran, strict=True):
        task.duplicate_of, task.ran_in = first.get(task.fingerprint), ran_in
        first.setdefault(task.fingerprint, task.row.number)
