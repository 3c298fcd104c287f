"""Finding what an action acts on, as one person may see it."""

from uuid import UUID

from approvals.models import ApprovalRequest, User
from approvals.requests.eligibility import visible_requests
from tools.base.errors import Invalid, NotFound
from tools.base.text import is_storable
from turns.models import AgentPlanItem, AgentTurn

LONGEST_REASON = 2000


def find_turn(turn_id: UUID, user: User) -> AgentTurn:
    turns = AgentTurn.objects.visible_to(user).select_related(
        "session", "version__agent", "requester"
    )
    if turn := turns.filter(pk=turn_id).first():
        return turn
    raise NotFound("There is no such turn, or you may not see it.")


def find_request(request_id: UUID, user: User) -> ApprovalRequest:
    if request := visible_requests(user).select_related("link").filter(pk=request_id).first():
        return request
    raise NotFound("There is no such request, or you may not see it.")


def reread(request: ApprovalRequest) -> tuple[ApprovalRequest, AgentPlanItem]:
    """The request and its item as they are, now that the caller has locked their turn."""
    fresh = ApprovalRequest.objects.select_related("link__item").get(pk=request.pk)
    item = fresh.link.item
    if item.request_id == fresh.pk:
        item.request = fresh
    return fresh, item


def clean_reason(reason: str, *, required: bool = False) -> str:
    reason = reason.strip()
    if required and not reason:
        raise Invalid.field("reason", "Say why, so that the agent and the requester know.")
    if len(reason) > LONGEST_REASON:
        raise Invalid.field("reason", f"Use at most {LONGEST_REASON:,} characters.")
    if not is_storable(reason):
        raise Invalid.field("reason", "The text holds a NUL or half of a character.")
    return reason
