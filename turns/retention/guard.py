"""Nothing new enters an erased session, and no replay copies one.

Every change to a turn is an event, so one check at each event covers every action. It runs under
locks that an erasure takes too, and a refusal rolls the action back.
"""

from turns.engine.locks import lock_session
from turns.models import AgentEvent, AgentTurn, Event, SessionContext
from turns.models.session import Erased


def refuse_late_event(turn: AgentTurn, event: AgentEvent, **_: object) -> None:
    if event.type == Event.TURN_SUBMITTED and turn.is_replay:
        source = SessionContext.objects.filter(turns__replays__turn=turn).first()
        is_late = source is not None and lock_session(source.pk).erased_at is not None
    else:
        is_late = _may_follow_an_erasure(turn, event) and _is_erased(turn)
    if is_late:
        raise Erased


def _is_erased(turn: AgentTurn) -> bool:
    """The turn's own copy of its session may be older than the lock."""
    return SessionContext.objects.filter(pk=turn.session_id).exclude(erased_at=None).exists()


def _may_follow_an_erasure(turn: AgentTurn, event: AgentEvent) -> bool:
    """Only a session whose turns have all ended is erased, so a running step pays nothing."""
    if event.type == Event.TURN_SUBMITTED:
        return turn.position > 1
    brings_content = event.actor_id is not None or event.type == Event.LATE_RESULT
    return turn.has_ended and brings_content and event.type != Event.CONTENT_ERASED
