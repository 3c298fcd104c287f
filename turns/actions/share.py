"""Letting a colleague into a conversation, as its guest, and taking them out again."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from tools.base.text import storable
from turns.actions.follow_up import find_session
from turns.actions.session_settings import require_may_set_up
from turns.actions.submit import REPLAY_SESSION, TRIAL_SESSION
from turns.engine.locks import lock_session
from turns.models import Agent, SessionContext, SessionMember
from turns.models.session import Erased

MOST_GUESTS = 50


def guests_of(session: SessionContext) -> QuerySet[SessionMember]:
    guests = session.members.exclude(user=session.owner_id)
    return guests.select_related("user").order_by("created_at", "pk")


def require_may_share(session: SessionContext, user: User) -> None:
    if session.owner_id != user.pk:
        message = _("Only %(owner)s can share this conversation.")
        raise Forbidden(message % {"owner": session.owner}, code="not_your_session")
    is_kept = session.key.startswith((REPLAY_SESSION, TRIAL_SESSION))
    if session.root_id or is_kept or session.agent.is_gateway:
        message = _("A task, a replay, a trial or an outside agent's call cannot be shared.")
        raise Conflict(message, code="not_a_conversation")
    if session.erased_at:
        raise Erased


@transaction.atomic
def share(session_id: UUID, *, user: str, actor: User) -> SessionContext:
    """Sharing it again with the same person changes nothing."""
    session = lock_session(find_session(session_id, actor).pk)
    require_may_share(session, actor)
    guest = _colleague(session, user)
    if not session.members.filter(user=guest).exists():
        if guests_of(session).count() >= MOST_GUESTS:
            fault = _("A conversation can be shared with at most %(most)s people.")
            raise Invalid.field("user", fault % {"most": MOST_GUESTS})
        session.members.get_or_create(user=actor)
        session.members.create(user=guest)
        record_change(Change.SESSION_SHARED, str(session.pk), actor=actor, user=guest.username)
    return session


@transaction.atomic
def unshare(session_id: UUID, *, user: str, actor: User) -> SessionContext:
    """A guest may also leave. What they asked for goes on, and stays theirs to see."""
    session = find_session(session_id, actor)
    if user != actor.username:
        require_may_set_up(session, actor)
    lock_session(session.pk)
    if not guests_of(session).filter(user__username=storable(user)).delete()[0]:
        raise NotFound(_("It is not shared with that person, or no longer."), code="unknown_guest")
    record_change(Change.SESSION_UNSHARED, str(session.pk), actor=actor, user=user)
    return session


def _colleague(session: SessionContext, username: str) -> User:
    """One answer for every name that will not do, so that it does not tell who has an account."""
    found = User.objects.filter(username=storable(username), is_active=True).first()
    if found and found.pk == session.owner_id:
        raise Invalid.field("user", _("It is already yours. Name a colleague."))
    usable = Agent.objects.visible_to(found) if found and found.has_role(Role.STAFF) else None
    if found is None or usable is None or not usable.filter(pk=session.agent_id).exists():
        raise Invalid.field("user", _("Name a member of staff who may use this agent."))
    return found
