import json
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import canonical, clock
from tools.base.errors import Conflict, FieldError, Invalid
from tools.tables.layout import Column
from tools.tables.sheets import Typed
from turns.actions.texts import clean_reason
from turns.batches.feeding import call_the_feeder
from turns.batches.lookups import already_started, find_batch, lock_batch
from turns.batches.preview import Preview, preview_of, require_within_limits
from turns.batches.questions import INCLUDE, SKIP
from turns.batches.repeats import earlier_runs
from turns.batches.tasks import Task
from turns.batches.values import NUMERIC
from turns.models import Agent
from turns.models.batch import Batch, BatchFile, BatchRow, BatchState, BatchVerb, RowState


def start_batch(
    batch_id: UUID,
    *,
    actor: User,
    seen_digest: str,
    errors: str = "",
    duplicates: str = "",
    repeats: str = "",
    reason: str = "",
) -> Batch:
    """Start what the preview with this digest showed. Sending it twice starts it once.

    Where the preview has errors, duplicates or repeats, the caller must say what becomes of them.
    """
    batch = find_batch(batch_id, actor)
    require_role(actor, Role.STAFF, to=_("start a batch"))
    if not batch.is_draft:
        return _started_before(batch, seen_digest)
    reason, preview = clean_reason(reason), preview_of(batch)
    if preview.obstacles:
        raise Conflict(" ".join(preview.obstacles), code="batch_not_ready")
    if seen_digest != preview.digest:
        raise _changed()
    require_within_limits(preview.table)
    _require_decisions(preview, errors, duplicates, repeats)
    rows = [_row(preview, each, duplicates, repeats) for each in preview.tasks]
    if not any(row.state == RowState.WAITING for row in rows):
        raise Conflict(_("That leaves no row to start."), code="nothing_to_start")
    return _store(preview, rows, actor, reason)


@transaction.atomic
def _store(preview: Preview, rows: list[BatchRow], actor: User, reason: str) -> Batch:
    batch = lock_batch(preview.batch.pk)
    if not batch.is_draft:
        return _started_before(batch, preview.digest)
    # Under the agent's lock, two uploads of one file cannot each miss the other.
    agent = Agent.objects.select_for_update(no_key=True).get(pk=batch.agent_id)
    ran = earlier_runs(batch, [each.fingerprint for each in preview.good])
    seen = (
        preview.version.pk,
        preview.batch.choices_text,
        [bool(each.ran_in) for each in preview.good],
    )
    if (agent.current_version_id, batch.choices_text, [*map(bool, ran)]) != seen:
        raise _changed()
    BatchRow.objects.bulk_create(rows, batch_size=1000)
    BatchFile.objects.filter(batch=batch).delete()
    batch.move_to(BatchState.FEEDING)
    batch.version, batch.preview_digest = preview.version, preview.digest
    batch.headings_text = json.dumps([each.heading for each in preview.table.columns])
    batch.started_at = clock.now()
    batch.save()
    count = sum(row.state == RowState.WAITING for row in rows)
    batch.entries.create(verb=BatchVerb.STARTED, actor=actor, reason=reason, row_count=count)
    call_the_feeder()
    return batch


def _require_decisions(preview: Preview, errors: str, duplicates: str, repeats: str) -> None:
    faults = []
    if preview.faulty and errors != SKIP:
        message = _("Some rows have errors. Choose to start only the good rows, or mend the file.")
        faults.append(FieldError(("errors",), message))
    if preview.duplicates and duplicates not in (SKIP, INCLUDE):
        message = _("Some rows are the same as one above. Choose whether to skip them.")
        faults.append(FieldError(("duplicates",), message))
    if preview.repeats and repeats not in (SKIP, INCLUDE):
        message = _("Some rows already ran in another batch. Choose whether to skip them.")
        faults.append(FieldError(("repeats",), message))
    if faults:
        raise Invalid(fields=faults)


def _row(preview: Preview, task: Task, duplicates: str, repeats: str) -> BatchRow:
    state, error = RowState.WAITING, ""
    if task.errors:
        state, error = RowState.INVALID, " ".join(map(str, task.errors))
    elif task.ran_in and repeats == SKIP:
        # Not translated: it is stored.
        state, error = RowState.SKIPPED, f"Already ran in batch {task.ran_in.reference}."
    elif task.duplicate_of and duplicates == SKIP:
        # Not translated: it is stored.
        state, error = RowState.SKIPPED, f"The same as row {task.duplicate_of}."
    cells = [_text(preview, task, each) for each in preview.table.columns]
    if preview.table.is_shifted(task.row):  # Cut to fit, it would pass when uploaded again.
        cells = [", ".join(map(str, task.row.cells)), *["#N/A"] * (len(cells) - 1)]
    return BatchRow(
        batch_id=preview.batch.pk,
        number=task.row.number,
        cells_text=json.dumps(cells, ensure_ascii=False),
        message=task.message,
        input_text=canonical.spell(task.input) if task.is_good else "",
        fingerprint=task.fingerprint,
        state=state,
        error=error,
    )


def _text(preview: Preview, task: Task, column: Column) -> str:
    """A faulty row's amount keeps its format's currency, or it could pass when uploaded again."""
    cell = task.row.cell(column.index)
    amounts = (each.column for each in preview.sources if each.field.kind in NUMERIC)
    if task.errors and isinstance(cell, Typed) and cell.currency and column in amounts:
        return f"{cell.text} {cell.currency}"
    return str(cell)


def _started_before(batch: Batch, digest: str) -> Batch:
    if batch.preview_digest != digest:
        raise already_started()
    return batch


def _changed() -> Conflict:
    message = _("The preview changed after you saw it, so nothing was started. Check it again.")
    return Conflict(message, code="preview_changed")
