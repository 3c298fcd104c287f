"""What follows for a turn from its session being shared. A task counts as part of its root's."""

from uuid import UUID

from django.db.models import QuerySet

from tools.base.prepared import prepared
from turns.models import AgentTurn, SessionMember


def was_shared(turn: AgentTurn) -> bool:
    return bool(_any_member(_conversation_of(turn)))


def askers_of(turn: AgentTurn) -> set[int]:
    """The people whose words may have brought about its calls, and who so cannot approve them."""
    own = {turn.requester_id, turn.submitted_by_id}
    is_first = turn.position == 1 and turn.parent_id is None
    if is_first or not was_shared(turn):
        return own
    asked = AgentTurn.objects.filter(session=_conversation_of(turn)).order_by()
    return own | set(asked.values_list("requester", flat=True).distinct())


def _conversation_of(turn: AgentTurn) -> UUID:
    return turn.session.root_id or turn.session_id


@prepared
def _any_member(session_id: UUID) -> QuerySet[SessionMember, tuple[int]]:
    return SessionMember.objects.filter(session=session_id).values_list("pk")[:1]
