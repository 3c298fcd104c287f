"""A session's role and pinned notes. Its owner sets them, or an operator of its agent's team."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.actions.follow_up import find_session, takes_part
from turns.actions.roles import check_role, put_role
from turns.actions.submit import REPLAY_SESSION, TRIAL_SESSION
from turns.context.notes import add_note
from turns.engine.locks import lock_session
from turns.models import PinnedNote, SessionContext
from turns.models.retention import LegalHold, RetentionLock
from turns.models.session import Erased


def may_set_up(session: SessionContext, user: User) -> bool:
    return session.owner_id == user.pk or session.turns.operated_by(user).exists()


def find_settings(session_id: UUID, user: User) -> SessionContext:
    """A reviewer sees one turn of a session, and its notes may tell of the others."""
    session = find_session(session_id, user)
    if not takes_part(session, user):
        require_may_set_up(session, user)
    return session


def require_may_set_up(session: SessionContext, user: User) -> None:
    if not may_set_up(session, user):
        message = _("Only %(owner)s and this agent's operators can set up this conversation.")
        raise Forbidden(message % {"owner": session.owner}, code="not_your_session")


def require_changeable(session: SessionContext) -> None:
    if session.root_id or session.key.startswith((REPLAY_SESSION, TRIAL_SESSION)):
        message = _("The role and notes of a task, a replay or a trial cannot be changed.")
        raise Conflict(message, code="not_a_conversation")
    if session.erased_at:
        raise Erased


@transaction.atomic
def change_role(session_id: UUID, *, role: str, actor: User) -> SessionContext:
    """An empty name removes it."""
    session = _lock(session_id, actor)
    check_role(role, field="role")
    put_role(session, role, actor=actor)
    return session


@transaction.atomic
def pin_note(session_id: UUID, *, text: str, actor: User) -> tuple[PinnedNote, bool]:
    """The note, and whether it is new."""
    note, is_new = add_note(_lock(session_id, actor), text, author=actor)
    if is_new:
        record_change(Change.NOTE_PINNED, str(session_id), actor=actor, note_id=str(note.pk))
    return note, is_new


@transaction.atomic
def remove_note(session_id: UUID, note_id: UUID, *, actor: User) -> None:
    RetentionLock.take()  # Before the session, as placing a hold does.
    session = _lock(session_id, actor)
    if LegalHold.objects.in_force().on_sessions(session.family).exists():
        message = _("This conversation has to be kept as it is. Pin a correction instead.")
        raise Conflict(message, code="legal_hold")
    if not session.notes.filter(pk=note_id).delete()[0]:
        raise NotFound(_("That note is not pinned here, or no longer."), code="unknown_note")
    record_change(Change.NOTE_UNPINNED, str(session_id), actor=actor, note_id=str(note_id))


def _lock(session_id: UUID, actor: User) -> SessionContext:
    require_may_set_up(find_session(session_id, actor), actor)
    require_changeable(session := lock_session(session_id))
    return session
