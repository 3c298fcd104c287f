"""An item's approval requests, and their events. The caller has locked the turn."""

from approvals.models import ApprovalRequest, Cause, RequestStatus, User
from approvals.requests.action import Action
from approvals.requests.grants import invalidate
from approvals.requests.opening import open_request
from turns.engine.events import record
from turns.models import AgentPlanItem, AgentTurn, Event, ItemRequest, ItemStatus

CLOSING_EVENTS: dict[str, Event] = {
    RequestStatus.STALE: Event.APPROVAL_STALE,
    RequestStatus.WITHDRAWN: Event.APPROVAL_WITHDRAWN,
}


def pending_request(item: AgentPlanItem) -> ApprovalRequest | None:
    return item.request if item.request and item.request.status == RequestStatus.PENDING else None


def ask(
    turn: AgentTurn,
    item: AgentPlanItem,
    action: Action,
    *,
    cause: str = "",
    editor: User | None = None,
) -> ApprovalRequest:
    request = open_request(
        action,
        subject=item.pk,
        scope=turn.session_id,
        requester=turn.requester,
        replaces=item.request,
        cause=cause,
        editor=editor,
    )
    ItemRequest.objects.create(request=request, item=item, turn=turn)
    item.move_to(ItemStatus.PROPOSED)
    item.request, item.mode = request, action.mode
    item.arguments_text, item.summary = action.arguments_text, action.wording.summary
    item.save()
    record(
        turn,
        Event.APPROVAL_REQUESTED,
        item=item,
        request=str(request.pk),
        action_hash=action.hash,
        cause=cause or None,
    )
    return request


def drop(turn: AgentTurn, item: AgentPlanItem, cause: Cause) -> None:
    """End the item's pending request, or the grant that came of it."""
    request = item.request
    if request and invalidate(request, cause):
        event = CLOSING_EVENTS.get(request.status, Event.GRANT_VOIDED)
        record(turn, event, item=item, request=str(request.pk), cause=cause)


def drop_if_unused(turn: AgentTurn, item: AgentPlanItem) -> None:
    grant = getattr(item.request, "grant", None)
    if grant is None or grant.used_at is None:
        drop(turn, item, Cause.NOT_NEEDED)


def expire(turn: AgentTurn, item: AgentPlanItem) -> None:
    """Nobody decided in time, which counts as a no."""
    if item.request and item.request.is_overdue:
        item.request.close(RequestStatus.EXPIRED)
        reason = "Nobody decided before the request expired."
        item.move_to(ItemStatus.REJECTED, code="expired", error=reason)
        item.save()
        record(turn, Event.APPROVAL_EXPIRED, item=item, request=str(item.request_id))
