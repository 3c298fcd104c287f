"""An item's approval requests, and their events. The caller has locked the turn."""

from approvals.models import ApprovalGrant, ApprovalRequest, Cause, RequestStatus, User
from approvals.requests.action import Action
from approvals.requests.grants import invalidate
from approvals.requests.opening import Origin, allow, open_request
from approvals.rules.judging import Compiled, Ruling
from approvals.rules.terms import Terms
from turns.engine.events import digest, record
from turns.engine.gate.previews import keep_preview
from turns.engine.members import askers_of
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
    terms: Terms,
    *,
    cause: str = "",
    editor: User | None = None,
) -> ApprovalRequest:
    request = open_request(action, _origin(turn, item), terms, cause=cause, editor=editor)
    item.move_to(ItemStatus.PROPOSED)
    _attach(turn, item, request)
    record(
        turn,
        Event.APPROVAL_REQUESTED,
        item=item,
        request=str(request.pk),
        action_hash=action.hash,
        terms_digest=digest(turn, request.terms_text),
        wording_digest=digest(turn, request.wording_text),
        preview_digest=keep_preview(turn, request, action.preview),
        owner=request.owner_id,
        cause=cause or None,
    )
    return request


def allow_by_rule(
    turn: AgentTurn, item: AgentPlanItem, action: Action, rule: Compiled
) -> ApprovalGrant:
    grant = allow(action, _origin(turn, item), rule)
    _attach(turn, item, grant.request)
    record(
        turn,
        Event.RULE_ALLOWED,
        item=item,
        note=rule.spec.name,
        rule_version=rule.version,
        preview_digest=keep_preview(turn, grant.request, action.preview),
        wording_digest=digest(turn, grant.request.wording_text),
        request=str(grant.request_id),
        action_hash=action.hash,
    )
    return grant


def deny(turn: AgentTurn, item: AgentPlanItem, action: Action, ruling: Ruling) -> None:
    drop(turn, item, Cause.RULES_CHANGED)
    item.arguments_text, item.summary = action.arguments_text, action.wording.summary
    item.move_to(ItemStatus.REJECTED, code="denied", error=ruling.denial)
    item.save()
    version = ruling.denied_by.version if ruling.denied_by else None
    record(
        turn,
        Event.RULE_DENIED,
        item=item,
        note=ruling.denial,
        rule_version=version,
        arguments_digest=digest(turn, action.arguments_text),
    )


def _origin(turn: AgentTurn, item: AgentPlanItem) -> Origin:
    return Origin(
        subject=item.pk,
        scope=turn.session_id,
        requester_id=turn.requester_id,
        proxy_id=turn.submitted_by_id,
        co_requester_ids=askers_of(turn),
        team_id=turn.version.agent.team_id,
        replaces=item.request,
    )


def _attach(turn: AgentTurn, item: AgentPlanItem, request: ApprovalRequest) -> None:
    ItemRequest.objects.create(request=request, item=item, turn=turn)
    item.request, item.mode = request, request.mode
    item.arguments_text, item.summary = request.arguments_text, request.summary
    item.save()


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
