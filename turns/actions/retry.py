from uuid import UUID

from django.db.models import Q, QuerySet

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict
from turns.actions.lookups import clean_reason, find_turn
from turns.engine.endings import TURN_FAILED
from turns.engine.events import record
from turns.engine.locks import changing
from turns.engine.scheduling import join_queue, wake
from turns.models import AgentPlanItem, AgentTurn, Event, ItemStatus, TurnStatus


def retry_refusal(turn: AgentTurn) -> Conflict | None:
    """Why this turn cannot be retried now, if it cannot."""
    if turn.status not in (TurnStatus.FAILED, TurnStatus.NEEDS_OPERATOR):
        message = "Only a turn that failed or needs an operator can be retried."
        return Conflict(message, code="not_retryable")
    if turn.items.filter(status=ItemStatus.IN_DOUBT).exists():
        message = "A write's outcome is unknown, and a retry could repeat it."
        return Conflict(message, code="outcome_unknown")
    return None


def items_to_reopen(turn: AgentTurn) -> QuerySet[AgentPlanItem]:
    """The item whose failure ended the turn, and those it cut off. All others are reused."""
    cut_off = Q(status=ItemStatus.CANCELLED, error_code=TURN_FAILED)
    return turn.items.filter(Q(ordinal=turn.failed_ordinal) | cut_off)


def retry(turn_id: UUID, *, actor: User, reason: str = "") -> AgentTurn:
    find_turn(turn_id, actor)
    require_role(actor, Role.OPERATOR, to="retry a turn")
    reason = clean_reason(reason)
    with changing(turn_id, with_session=True) as turn:
        if refused := retry_refusal(turn):
            raise refused
        record(turn, Event.TURN_RETRIED, actor=actor, note=reason, reopens=turn.failed_ordinal)
        for item in items_to_reopen(turn):
            item.move_to(ItemStatus.PLANNED)
            item.failures = item.lost_workers = 0
            item.save()
        turn.items.filter(stale_requests__gt=0).update(stale_requests=0)
        turn.error = turn.error_code = turn.outcome = ""
        turn.failed_ordinal, turn.lost_workers = None, 0
        if turn.status == TurnStatus.FAILED:
            turn.move_to(TurnStatus.CREATED)
            join_queue(turn)
        else:
            wake(turn)
    return turn
