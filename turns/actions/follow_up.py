"""Another turn in a session. It never slips in unasked behind one that awaits approval."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest, Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.actions.lookups import may_steer
from turns.actions.submit import REPLAY_SESSION, Submission, current_version, submit
from turns.engine.endings import request_cancel
from turns.engine.locks import changing, lock_session
from turns.models import AgentTurn, AgentVersion, SessionContext
from turns.models.session import Erased


class ApprovalPending(Conflict):
    code = "approval_pending"


class MovedOn(Conflict):
    code = "turn_moved_on"


@dataclass(frozen=True)
class Seen:
    """A turn as someone saw it."""

    turn_id: UUID
    last_seq: int


def visible_sessions(user: User) -> QuerySet[SessionContext]:
    """Those in which they may see a turn. That shows them none of the others."""
    turns = AgentTurn.objects.visible_to(user).filter(session=OuterRef("pk"))
    return SessionContext.objects.filter(Exists(turns)).select_related("agent", "owner")


def find_session(session_id: UUID, user: User) -> SessionContext:
    if session := visible_sessions(user).filter(pk=session_id).first():
        return session
    raise NotFound(_("There is no such conversation, or you may not see it."))


def takes_part(session: SessionContext, user: User) -> bool:
    return session.owner_id == user.pk or session.members.of(user).exists()


def version_to_follow(session: SessionContext, user: User) -> AgentVersion:
    """What this person's follow-up would run. Raise Refused if they cannot send one."""
    if session.erased_at:
        raise Erased
    if not takes_part(session, user):
        message = _("Only %(owner)s and their guests can follow up in this conversation.")
        raise Forbidden(message % {"owner": session.owner}, code="not_your_session")
    if session.turns.filter(version__number=0).exists():
        raise Conflict(_("This is a trial, so it takes no follow-up."), code="trial")
    if session.root_id or session.key.startswith(REPLAY_SESSION):
        raise Conflict(_("A task or a replay takes no follow-up."), code="no_follow_up")
    if session.agent.is_gateway:
        raise Conflict(_("An outside agent's call takes no follow-up."), code="no_follow_up")
    require_role(user, Role.STAFF, to=_("submit a task"))
    try:
        return current_version(session.agent.name, user)
    except NotFound:
        message = _("This agent takes no more tasks from you.")
        raise NotFound(message, code="unknown_agent") from None


def pending_in(session: SessionContext) -> QuerySet[ApprovalRequest]:
    """All are of one turn and its tasks, since a session runs one at a time."""
    return ApprovalRequest.objects.pending().filter(link__turn__session__in=session.family)


def follow_up(
    session_id: UUID,
    *,
    actor: User,
    message: str = "",
    input: Mapping[str, Any] | None = None,
    idempotency_key: str = "",
    wait: bool = False,
    replaces: Seen | None = None,
) -> Submission:
    """While an approval is pending, say whether to `wait` for it, or which turn this `replaces`."""
    session = find_session(session_id, actor)
    version_to_follow(session, actor)
    with transaction.atomic():
        if lock_session(session.pk).erased_at:  # Or its key would start a new session unasked.
            raise Erased
        # First, so that a second sending finds its turn before it finds the other one cancelled.
        submission = submit(
            session.agent.name,
            session_key=session.key,
            requester=actor,
            message=message,
            input=input,
            idempotency_key=idempotency_key,
        )
        # A second sending may come from the other button, after the first chose to wait.
        turns = AgentTurn.objects.filter(session__in=session.family)
        asked_to_cancel = turns.exclude(cancel_requested_at=None)
        if replaces and (submission.is_new or not asked_to_cancel.filter(pk=replaces.turn_id)):
            _cancel_as_seen(session, replaces, actor=actor, successor=submission.turn)
            submission.turn.refresh_from_db()
        elif submission.is_new and not wait and pending_in(session).exists():
            raise ApprovalPending(_("An approval is pending. Replace it, or wait for it."))
    return submission


def _cancel_as_seen(
    session: SessionContext, seen: Seen, *, actor: User, successor: AgentTurn
) -> None:
    """What was seen may be a task. It is the whole request that is replaced."""
    found = AgentTurn.objects.filter(session__in=session.family, pk=seen.turn_id).first()
    if found is None:
        raise NotFound(_("This conversation has no such turn."))
    with ExitStack() as locks:  # A decision takes the same lock, so only one of us wins.
        line = [locks.enter_context(changing(each, with_session=True)) for each in _line_to(found)]
        root, turn = line[0], line[-1]
        if not may_steer(root, actor):
            message = _("%(requester)s asked for that, so you cannot replace it. You can wait.")
            raise Forbidden(message % {"requester": root.requester})
        is_pending = pending_in(session).filter(link__turn=turn).exists()
        if turn.last_seq != seen.last_seq or not is_pending:
            message = _(
                "%(reference)s has moved on since you saw it, so nothing was replaced or sent. "
                "Read what happened, then send this again if you still want to."
            )
            raise MovedOn(message % {"reference": turn.reference})
        # Not translated: it is stored.
        request_cancel(root, actor=actor, reason=f"Replaced by {successor.reference}.")


def _line_to(turn: AgentTurn) -> list[UUID]:
    """From its root down, as they must be locked."""
    return [*(_line_to(turn.parent) if turn.parent else []), turn.pk]
