"""Reading exactly what a model was sent. It holds the whole session, so only operators may."""

from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.models import User
from tools.base.errors import NotFound
from turns.actions.lookups import require_operator
from turns.context.sent import Sent, as_sent, fingerprint_of
from turns.engine.events import digest
from turns.models import AgentEvent, AgentPlanItem, AgentTurn, Event, SentPrompt
from turns.models.item import MODEL_CALLS
from turns.providers.interface import Usage

TOLD_BY = (Event.MODEL_STARTED, Event.MODEL_FAILED, Event.MODEL_COMPLETED)


class NotKept(TextChoices):
    ERASED = "erased", gettext_lazy("The session was erased, and its prompts with it.")
    REPLAYED = "replayed", gettext_lazy("A replay kept this reply, so no model was asked for it.")
    NOT_SENT = "not_sent", gettext_lazy("Nothing has been sent for this step.")
    LOST = "lost", gettext_lazy("The record of this prompt is missing or cannot be read.")


@dataclass(frozen=True)
class Sending:
    """One attempt at a model call, as its events tell it."""

    started: AgentEvent
    ended: AgentEvent | None

    @property
    def number(self) -> int:
        return int(self.started.data["attempt"])

    @property
    def model(self) -> str:
        return str(self.started.data["model"])

    @property
    def is_fallback(self) -> bool:
        return bool(self.started.data.get("fallback"))

    @property
    def was_answered(self) -> bool:
        return self.ended is not None and self.ended.type == Event.MODEL_COMPLETED

    @property
    def error(self) -> str:
        return self.ended.note if self.ended and not self.was_answered else ""


@dataclass(frozen=True)
class PromptRecord:
    item: AgentPlanItem
    attempts: list[Sending]
    attempt: Sending | None
    sent: Sent | None = None
    not_kept: NotKept | None = None
    matches_digest: bool | None = None
    """Whether it is what the attempt's event holds a digest of. None if there is no telling."""

    @property
    def answered_by(self) -> str:
        """The provider's own name for the model."""
        return str(self._reply.get("answered_by", ""))

    @property
    def usage(self) -> Usage | None:
        """Of this attempt. That of a failed one is only in the step's totals."""
        usage = self._reply.get("usage")
        return Usage(**usage) if isinstance(usage, dict) else None

    @property
    def cost(self) -> Decimal | None:
        """Of all the step's attempts."""
        return self.item.cost

    @property
    def _reply(self) -> dict[str, object]:
        result = self.item.result if self.attempt and self.attempt.was_answered else None
        return result if isinstance(result, dict) else {}


def read_prompt(item_id: UUID, *, actor: User, attempt: int | None = None) -> PromptRecord:
    """By default, of the latest attempt."""
    item = _find_call(item_id, actor)
    attempts = _attempts_of(item)
    chosen = next((each for each in attempts[::-1] if attempt in (None, each.number)), None)
    if attempt is not None and chosen is None:
        raise NotFound(_("This step has no such attempt."), code="unknown_attempt")
    if item.turn.session.erased_at:
        return PromptRecord(item, attempts, chosen, not_kept=NotKept.ERASED)
    if chosen is None:
        why = NotKept.REPLAYED if item.recorded_as else NotKept.NOT_SENT
        return PromptRecord(item, attempts, None, not_kept=why)
    row = item.prompts.filter(attempt=chosen.number).first()
    if row is None or (sent := _readable(row)) is None:
        return PromptRecord(item, attempts, chosen, not_kept=NotKept.LOST, matches_digest=False)
    is_as_recorded = digest(item.turn, fingerprint_of(row)) == chosen.started.data["prompt_digest"]
    return PromptRecord(item, attempts, chosen, sent, None, is_as_recorded and _bases_hold(row))


def _find_call(item_id: UUID, user: User) -> AgentPlanItem:
    items = AgentPlanItem.objects.filter(turn__in=AgentTurn.objects.visible_to(user))
    calls = items.filter(kind__in=MODEL_CALLS).select_related(
        "turn__session", "turn__version__agent"
    )
    if (item := calls.filter(pk=item_id).first()) is None:
        raise NotFound(_("There is no such model call, or you may not see it."))
    require_operator(item.turn, user, to=_("see what a model was sent"))
    return item


def _attempts_of(item: AgentPlanItem) -> list[Sending]:
    events = item.turn.events.filter(type__in=TOLD_BY)
    own = [each for each in events if each.data.get("ordinal") == item.ordinal]
    ends = {each.data.get("attempt"): each for each in own if each.type != Event.MODEL_STARTED}
    starts = (each for each in own if each.type == Event.MODEL_STARTED)
    return [Sending(each, ends.get(each.data["attempt"])) for each in starts]


def _readable(row: SentPrompt) -> Sent | None:
    try:
        return as_sent(row)
    except (ValueError, LookupError, TypeError, StopIteration):  # Someone changed the rows.
        return None


def _bases_hold(row: SentPrompt) -> bool:
    """Most of what is shown comes from earlier rows, of which this one has only digests."""
    if row.first is None:
        return True
    related = SentPrompt.objects.filter(session=row.session_id, pk__lt=row.pk)
    earlier = related.filter(Q(pk=row.first) | Q(first=row.first)).in_bulk()
    base = earlier.get(row.base_id)
    while base:
        base.base = earlier.get(base.base_id)
        if not fingerprint_of(base):
            return False
        base = base.base
    return True
