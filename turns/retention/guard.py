"""Refusals that must hold for every action, and so are no one action's to remember.

Every change to a turn is an event, so one check at each event keeps all that is new out of an
erased session. It runs under locks that an erasure takes too, and a refusal rolls the action back.
"""

from uuid import UUID

from django.utils.translation import gettext as _

from tools.base.errors import Conflict
from turns.engine.locks import lock_session
from turns.models import AgentEvent, AgentTurn, Event, PinnedNote, SessionContext
from turns.models.memory import Memory
from turns.models.retention import LegalHold
from turns.models.session import Erased


def refuse_late_event(turn: AgentTurn, event: AgentEvent, **_more: object) -> None:
    if event.type == Event.TURN_SUBMITTED and turn.is_replay:
        sources = SessionContext.objects.filter(turns__replays__turn=turn)
        if (source := sources.first()) and lock_session(source.pk).erased_at:
            raise Erased
    elif _may_follow_an_erasure(turn, event):
        _require_unerased(turn.session_id)


def refuse_late_note(instance: PinnedNote, **_more: object) -> None:
    _require_unerased(instance.session_id)


def refuse_to_delete_held(instance: Memory, **_more: object) -> None:
    holds = LegalHold.objects.in_force()
    if holds.exists() and holds.held_memories().filter(pk=instance.pk).exists():
        message = _("A legal hold covers this memory, so it must stay as it is. Ask an admin.")
        raise Conflict(message, code="legal_hold")


def refuse_to_reword_held(instance: Memory, **_more: object) -> None:
    is_stored = not instance._state.adding
    if is_stored and Memory.objects.filter(pk=instance.pk).exclude(text=instance.text).exists():
        refuse_to_delete_held(instance)


def _may_follow_an_erasure(turn: AgentTurn, event: AgentEvent) -> bool:
    """Only a session whose turns have all ended is erased, so a running step pays nothing."""
    if event.type == Event.TURN_SUBMITTED:
        return turn.position > 1
    brings_content = event.actor_id is not None or event.type == Event.LATE_RESULT
    return turn.has_ended and brings_content and event.type != Event.CONTENT_ERASED


def _require_unerased(session_id: UUID) -> None:
    """The caller's own copy of the session may be older than its lock."""
    if SessionContext.objects.filter(pk=session_id).exclude(erased_at=None).exists():
        raise Erased
