"""How a batch and its rows are doing, read from their turns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Case, Count, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from turns.models import Outcome, TurnStatus
from turns.models.batch import PENDING, Batch, BatchRow, BatchState, RowState


class RowStatus(TextChoices):
    DONE = "done", _("Done")
    INCOMPLETE = "incomplete", _("Declined or partly done")
    FAILED = "failed", _("Failed")
    NEEDS_OPERATOR = "needs_operator", _("Needs an operator")
    AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
    RUNNING = "running", _("Under way")
    QUEUED = "queued", _("Queued")
    CANCELLED = "cancelled", _("Cancelled")
    INVALID = "invalid", _("Left out for errors")
    SKIPPED = "skipped", _("Skipped")


class BatchStatus(TextChoices):
    DRAFT = "draft", _("Draft")
    RUNNING = "running", _("Running")
    WAITING = "waiting", _("Waiting for people")
    FINISHED = "finished", _("Finished")
    STOPPED = "stopped", _("Stopped")
    CANCELLING = "cancelling", _("Cancelling")
    CANCELLED = "cancelled", _("Cancelled")


_FAILED = (
    Q(state=RowState.REFUSED)
    | Q(turn__status=TurnStatus.FAILED) & ~Q(turn__outcome=Outcome.DECLINED)  # A no stands.
    | Q(turn__status=TurnStatus.COMPLETED, turn__outcome=Outcome.NOT_DONE)
)
_FIRST_THAT_FITS = {
    RowStatus.QUEUED: Q(state__in=PENDING),
    RowStatus.INVALID: Q(state=RowState.INVALID),
    RowStatus.SKIPPED: Q(state=RowState.SKIPPED),
    RowStatus.CANCELLED: Q(state=RowState.CANCELLED) | Q(turn__status=TurnStatus.CANCELLED),
    RowStatus.FAILED: _FAILED,
    RowStatus.DONE: Q(turn__outcome=Outcome.DONE),
    RowStatus.INCOMPLETE: Q(turn__ended_at__isnull=False),
    RowStatus.NEEDS_OPERATOR: Q(turn__status=TurnStatus.NEEDS_OPERATOR),
    RowStatus.AWAITING_APPROVAL: Q(turn__status=TurnStatus.AWAITING_APPROVAL),
}
_MOVING = (RowStatus.QUEUED, RowStatus.RUNNING)
_UNFINISHED = (*_MOVING, RowStatus.AWAITING_APPROVAL, RowStatus.NEEDS_OPERATOR)


def with_status(rows: QuerySet[BatchRow]) -> QuerySet[BatchRow]:
    cases = (When(fits, then=Value(status.value)) for status, fits in _FIRST_THAT_FITS.items())
    return rows.annotate(status=Case(*cases, default=Value(RowStatus.RUNNING.value)))


def having(status: str, rows: QuerySet[BatchRow]) -> QuerySet[BatchRow]:
    return with_status(rows).filter(Q(status=status))


def rows_of(batch: Batch) -> QuerySet[BatchRow]:
    return with_status(batch.rows.select_related("turn")).order_by("number")


def status_of(row: BatchRow) -> RowStatus:
    """For a row from `with_status`."""
    return RowStatus(vars(row)["status"])


def error_of(row: BatchRow) -> str:
    return " ".join(filter(None, [row.turn.error if row.turn else "", row.error]))


@dataclass(frozen=True)
class Progress:
    batch: Batch
    counts: Counter[str]

    @property
    def total(self) -> int:
        """Of the rows that were to run."""
        return self.counts.total() - self.counts[RowStatus.INVALID] - self.counts[RowStatus.SKIPPED]

    @property
    def unfinished(self) -> int:
        return sum(self.counts[each] for each in _UNFINISHED)

    @property
    def ended(self) -> int:
        return self.total - self.unfinished

    @property
    def status(self) -> BatchStatus:
        match self.batch.state:
            case BatchState.DRAFT | BatchState.STOPPED:
                return BatchStatus(self.batch.state)
            case BatchState.CANCELLING | BatchState.CANCELLED:
                return BatchStatus.CANCELLING if self.unfinished else BatchStatus.CANCELLED
        if any(self.counts[each] for each in _MOVING):
            return BatchStatus.RUNNING
        return BatchStatus.WAITING if self.unfinished else BatchStatus.FINISHED

    @property
    def may_cancel(self) -> bool:
        return bool(self.unfinished) and self.status != BatchStatus.CANCELLING


def progress_of(batches: Sequence[Batch]) -> list[Progress]:
    """In one query, however many there are."""
    counts: dict[UUID, Counter[str]] = {each.pk: Counter() for each in batches}
    rows = with_status(BatchRow.objects.filter(batch__in=list(counts)))
    for batch_id, status, count in rows.values_list("batch", "status").annotate(Count("pk")):  # type: ignore[misc]
        counts[batch_id][status] = count
    return [Progress(each, counts[each.pk]) for each in batches]
