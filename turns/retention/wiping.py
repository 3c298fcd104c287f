"""Blanking closed sessions. Each goes whole, as its turns share prompts, grants and a salt."""

import uuid
from uuid import UUID

from django.db.models import QuerySet

from approvals.audit.blanks import ERASED
from tools.base import clock
from tools.base.secrets import new_wrapped_key
from turns.audit.blanks import BLANKS, bare
from turns.audit.erased import steps_digest
from turns.engine.events import record
from turns.engine.locks import changing, lock_session, lockable_turns
from turns.models import (
    AgentEvent,
    AgentTurn,
    Artifact,
    Delivery,
    Event,
    Notice,
    SentPrompt,
    Service,
    SessionContext,
)
from turns.models.retention import Erasure

TURNS_AT_ONCE = 100


def wipe_some(erasure: Erasure) -> bool:
    """Return whether any was left. A session that has no salt is done."""
    if not (session_ids := _next_sessions(erasure)):
        return False
    for session_id in session_ids:
        lock_session(session_id)
    turns = AgentTurn.objects.filter(session__in=session_ids)
    for turn_id in lockable_turns().filter(session__in=session_ids).values_list("pk", flat=True):
        _note_erasure(turn_id, erasure)
    _forget_errors(turns)  # While the events still have their notes.
    _blank(turns)
    for session_id in session_ids:
        # A key of its own, which never sealed anything, serves whatever expects to find one.
        SessionContext.objects.filter(pk=session_id).update(
            key=f"~erased-{uuid.uuid4().hex}", salt="", wrapped_key=new_wrapped_key()
        )
    return True


def _next_sessions(erasure: Erasure) -> list[UUID]:
    closed = SessionContext.objects.filter(erasure_id=erasure.pk)
    left = closed.exclude(salt="").values_list("pk", "last_position")
    chosen, turns = [], 0
    for session_id, its_turns in left[:TURNS_AT_ONCE]:
        chosen.append(session_id)
        if (turns := turns + its_turns) >= TURNS_AT_ONCE:
            break
    return chosen


def _note_erasure(turn_id: UUID, erasure: Erasure) -> None:
    with changing(turn_id) as turn:
        record(
            turn,
            Event.CONTENT_ERASED,
            actor=erasure.actor,
            erasure=str(erasure.pk),
            entry=erasure.entry,
            steps_digest=steps_digest(turn),
        )
        if turn.brief_text:
            AgentTurn.objects.filter(pk=turn_id).update(brief_text=bare(turn.brief).text)


def _forget_errors(turns: QuerySet[AgentTurn]) -> None:
    """What a tool, a provider or a mail server answered may quote what it was sent."""
    failures = AgentEvent.objects.filter(turn__in=turns).exclude(note="")
    Service.objects.filter(last_error__in=failures.values("note")).update(last_error=ERASED)
    notices = Notice.objects.filter(event__turn__in=turns)
    Delivery.objects.filter(notices__in=notices).exclude(error="").update(error=ERASED)
    notices.delete()  # So that nothing more is sent about them.


def _blank(turns: QuerySet[AgentTurn]) -> None:
    Artifact.objects.filter(turn__in=turns, expired_at=None).update(expired_at=clock.now())
    # Or deleting one would follow the whole line of those that build on it.
    SentPrompt.objects.filter(item__turn__in=turns).update(base=None)
    for blank in BLANKS:
        if blank.values:
            blank.left_in(turns).update(**blank.values)
        else:
            blank.left_in(turns).only("pk").delete()
