"""What follows for a turn from its session being shared. A task counts as part of its root's."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals.models import Role
from approvals.people.accounts import holders_of
from tools.base.prepared import prepared
from turns.models import AgentTurn, SessionMember


def was_shared(turn: AgentTurn) -> bool:
    return bool(_any_member(_conversation_of(turn)))


def askers_of(turn: AgentTurn) -> set[int]:
    """The people whose words may have brought about its calls, and who so cannot approve them.

    Being one also shows a person the request. So someone who has left the session, or the
    agent's team, counts only as a reviewer.
    """
    own = {turn.requester_id, turn.submitted_by_id}
    is_first = turn.position == 1 and turn.parent_id is None
    if is_first or not was_shared(turn):
        return own
    session_id = _conversation_of(turn)
    stays = SessionMember.objects.filter(session=session_id, user=OuterRef("requester"))
    if team_id := turn.version.agent.team_id:
        stays = stays.filter(user__groups=team_id)
    counts = Q(Exists(stays)) | Q(requester__in=holders_of(Role.REVIEWER))
    asked = AgentTurn.objects.filter(counts, session=session_id).order_by()
    return own | set(asked.values_list("requester", flat=True).distinct())


def _conversation_of(turn: AgentTurn) -> UUID:
    return turn.session.root_id or turn.session_id


@prepared
def _any_member(session_id: UUID) -> QuerySet[SessionMember, tuple[int]]:
    return SessionMember.objects.filter(session=session_id).values_list("pk")[:1]
