"""What reviewers do about a request short of deciding it."""

from uuid import UUID

from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest, Role, User, Verdict
from approvals.requests.eligibility import approvers, refusal
from approvals.requests.ownership import set_owner
from approvals.requests.voting import check_pending
from tools.base.errors import Invalid
from tools.base.text import storable
from turns.actions.lookups import find_request, find_request_to_add_to, operates, reread
from turns.actions.texts import clean_reason
from turns.engine.events import record
from turns.engine.locks import changing
from turns.models import AgentEvent, Event


def comment(request_id: UUID, *, actor: User, text: str) -> AgentEvent:
    """It goes on the timeline, and never to the agent."""
    request = find_request_to_add_to(request_id, actor)
    text = clean_reason(text, field="text", missing=_("Write a comment."))
    with changing(request.link.turn_id) as turn:
        item = request.link.item
        record(
            turn,
            Event.APPROVAL_COMMENTED,
            actor=actor,
            item=item,
            note=text,
            request=str(request.pk),
        )
        return turn.events.get(seq=turn.last_seq)


def comments(request: ApprovalRequest) -> list[AgentEvent]:
    """With those on the requests that it replaced, as they are about the same step."""
    events = AgentEvent.objects.filter(turn=request.link.turn_id, type=Event.APPROVAL_COMMENTED)
    ordinal = request.link.item.ordinal
    return [each for each in events.select_related("actor") if each.data["ordinal"] == ordinal]


def claim(request_id: UUID, *, reviewer: User) -> ApprovalRequest:
    """Tell colleagues that you are on it. It keeps none of them from deciding."""
    return _hand_over(find_request(request_id, reviewer), reviewer, reviewer.username)


def reassign(request_id: UUID, *, actor: User, owner: str) -> ApprovalRequest:
    """Only to someone who may approve it, so that nobody can route around a rule."""
    return _hand_over(find_request(request_id, actor), actor, owner)


def _hand_over(request: ApprovalRequest, actor: User, username: str) -> ApprovalRequest:
    is_claim = username == actor.username
    with changing(request.link.turn_id) as turn:
        request, item = reread(request)
        is_operator = actor.has_role(Role.OPERATOR) and operates(turn, actor)
        refused = refusal(request, actor, Verdict.APPROVE if is_claim else Verdict.REJECT)
        if refused and (is_claim or not is_operator):
            raise refused
        check_pending(request)
        if (owner := approvers(request).filter(username=storable(username)).first()) is None:
            raise Invalid.field("owner", _("Name someone who may approve it now."))
        if (request.owner_id, request.is_claimed) != (owner.pk, is_claim):
            set_owner(request, owner, is_claimed=is_claim)
            record(
                turn,
                Event.APPROVAL_ASSIGNED,
                actor=actor,
                item=item,
                request=str(request.pk),
                owner=owner.pk,
                claimed=is_claim,
            )
    return request
