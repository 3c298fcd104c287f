"""What time and changes of people do to a pending request. The caller has locked the turn."""

from datetime import datetime

from approvals.models import ApprovalRequest, RequestStatus
from approvals.requests.ownership import fitting_owner, set_owner
from tools.base import clock
from turns.engine.events import record
from turns.engine.requests import pending_request
from turns.models import AgentPlanItem, AgentTurn, Event, ItemStatus


def tend(turn: AgentTurn, item: AgentPlanItem) -> None:
    if (request := pending_request(item)) is None:
        return
    if request.is_overdue:  # Nobody decided in time, which counts as a no.
        request.close(RequestStatus.EXPIRED)
        reason = "Nobody decided before the request expired."
        item.move_to(ItemStatus.REJECTED, code="expired", error=reason)
        item.save()
        record(turn, Event.APPROVAL_EXPIRED, item=item, request=str(request.pk))
        return
    for stage in request.stages.all():
        if stage.escalates_at and stage.escalates_at <= clock.now():
            stage.escalated_at = clock.now()
            stage.save(update_fields=["escalated_at"])
            record(
                turn,
                Event.APPROVAL_ESCALATED,
                item=item,
                request=str(request.pk),
                group=stage.escalates_to_id,
            )
    find_owner(turn, item, request)
    if request.remind_at and request.remind_at <= clock.now():
        request.remind_at = clock.after(
            request.terms.remind_seconds or request.terms.expires_seconds
        )
        request.save(update_fields=["remind_at"])
        record(turn, Event.APPROVAL_REMINDED, item=item, request=str(request.pk))


def find_owner(turn: AgentTurn, item: AgentPlanItem, request: ApprovalRequest) -> None:
    if (owner := fitting_owner(request)) != request.owner_id:
        set_owner(request, owner)
        record(turn, Event.APPROVAL_ASSIGNED, item=item, request=str(request.pk), owner=owner)


def next_timer(request: ApprovalRequest) -> datetime:
    may_escalate = any(track.escalate_to for track in request.terms.tracks)
    escalations = [stage.escalates_at for stage in request.stages.all()] if may_escalate else []
    return min(filter(None, [request.expires_at, request.remind_at, *escalations]))
