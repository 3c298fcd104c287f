"""Finding what an action acts on, as one person may see it."""

from uuid import UUID

from approvals.models import ApprovalRequest, Role, User
from approvals.people.accounts import require_role
from approvals.requests.visibility import visible_requests
from tools.base.errors import Forbidden, Invalid, NotFound
from tools.base.text import is_storable
from turns.models import AgentPlanItem, AgentTurn

LONGEST_REASON = 2000


def find_turn(turn_id: UUID, user: User) -> AgentTurn:
    turns = AgentTurn.objects.visible_to(user).select_related(
        "session", "version__agent", "requester", "owner"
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


def may_steer(turn: AgentTurn, user: User) -> bool:
    return user.pk in (turn.requester_id, turn.submitted_by_id, turn.owner_id) or operates(
        turn, user
    )


def operates(turn: AgentTurn, user: User) -> bool:
    return AgentTurn.objects.operated_by(user).filter(pk=turn.pk).exists()


def require_operator(turn: AgentTurn, user: User, *, to: str) -> None:
    require_role(user, Role.OPERATOR, to=to)
    if not operates(turn, user):
        raise Forbidden(f"Only an operator in this agent's team can {to}.", code="not_your_team")


def clean_reason(reason: str, *, missing: str = "", field: str = "reason") -> str:
    """`missing` is the message for a blank one. Without it, the reason is optional."""
    reason = reason.replace("\r\n", "\n").strip()  # As a browser sends line breaks.
    if missing and not reason:
        raise Invalid.field(field, missing)
    if len(reason) > LONGEST_REASON:
        raise Invalid.field(field, f"Use at most {LONGEST_REASON:,} characters.")
    if not is_storable(reason):
        raise Invalid.field(field, "The text holds a NUL or half of a character.")
    return reason


def check_idempotency_key(key: str) -> None:
    if len(key) > 255 or not key.isprintable():
        raise Invalid.field("Idempotency-Key", "Use at most 255 printable characters.")
