from uuid import UUID

from approvals.models import User
from tools.base.errors import Conflict, Forbidden
from turns.actions.lookups import clean_reason, find_turn, may_steer
from turns.engine.endings import request_cancel
from turns.engine.locks import changing
from turns.models import AgentTurn


def cancel(turn_id: UUID, *, actor: User, reason: str = "") -> AgentTurn:
    """Stop a turn. If a step has started, the turn ends once that step's outcome is recorded."""
    if not may_steer(find_turn(turn_id, actor), actor):
        raise Forbidden("Only the requester, the owner or an operator can cancel a turn.")
    reason = clean_reason(reason)
    with changing(turn_id, with_session=True) as turn:
        if turn.cancel_requested_at:
            return turn
        if turn.has_ended:
            raise Conflict(f"This turn has already {turn.status}.", code="turn_ended")
        request_cancel(turn, actor=actor, reason=reason)
    return turn
