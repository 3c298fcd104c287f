from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from agentops.console.decision.progress import PROGRESS, Progress
from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn.limits import BudgetForm, LimitsForm, usage_of
from agentops.console.turn.mismatch import mismatch_of
from agentops.console.turn.plan import plan
from agentops.console.turn.timeline import timeline
from approvals.models import ApprovalRequest, RequestStatus, Role
from approvals.people.accounts import require_role
from approvals.requests.eligibility import approvers
from tools.base.errors import Conflict, Invalid
from turns.actions.cancel import cancel
from turns.actions.lookups import find_turn, may_steer
from turns.actions.provenance import labels_of
from turns.actions.retry import items_to_reopen, retry, retry_refusal
from turns.engine.limits import today
from turns.models import AgentPlanItem, AgentTurn, Draft, ItemStatus, Service, TurnStatus, Wait


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    user = request.user
    turn = find_turn(key, user)
    events = list(turn.events.select_related("actor"))
    items = list(turn.items.all())
    requests = list(ApprovalRequest.objects.filter(link__turn=turn).order_by("created_at"))
    pending = [each for each in requests if each.current_status == RequestStatus.PENDING]
    prefetch_related_objects(pending, "owner", *PROGRESS)
    is_stuck = turn.status in (TurnStatus.FAILED, TurnStatus.NEEDS_OPERATOR)
    lines = timeline(events, items, requests)
    steps = plan(turn, items, lines, user)
    context = {
        "title": f"{turn.version.agent.title} {turn.reference}",
        "turn": turn,
        "socket": f"/ws/turns/{turn.pk}?after={turn.last_seq}&drafts=1",
        "steps": steps,
        "effects": [step for step in steps if step.is_effect],
        "flagged": [step.item for step in steps if step.is_flagged],
        "waits": [step for step in steps if step.is_waiting],
        "obstacle": _obstacle(turn),
        "mismatch": mismatch_of(turn, items),
        "usage": usage_of(turn, len(items)),
        "kept_signals": turn.signals.filter(taken_by=None).select_related("sender")[:20],
        "in_doubt": [item for item in items if item.status == ItemStatus.IN_DOUBT],
        "pending": [(each, list(approvers(each))) for each in pending],
        "reviewers": _reviewers(pending),
        "labels": labels_of(turn, user),
        "timeline": lines,
        "draft": Draft.objects.filter(turn=turn).first(),
        "artifacts": turn.artifacts.defer("content").order_by("created_at"),
        "may_cancel": may_steer(turn, user) and not (turn.has_ended or turn.cancel_requested_at),
        "offers_retry": is_stuck and user.has_role(Role.OPERATOR),
        "retry_refusal": retry_refusal(turn),
        "may_resubmit": turn.requester_id == user.pk and user.has_role(Role.STAFF),
        "may_signal": may_steer(turn, user),
        **(_for_operator(turn) if user.has_role(Role.OPERATOR) else {}),
    }
    return render(request, "console/turn/turn.html", context)


def _reviewers(pending: list[ApprovalRequest]) -> str:
    """Nothing where any one reviewer will do."""
    progress = [Progress.of(each) for each in pending]
    if all(each.is_plain for each in progress):
        return ""
    return ", and ".join(dict.fromkeys(each.needs for each in progress))


def _obstacle(turn: AgentTurn) -> str:
    """A woken turn keeps its old error until a worker takes it. A doubt has its own words."""
    is_current = turn.waiting_for or turn.cancel_requested_at
    return turn.error if is_current and turn.error_code != "outcome_unknown" else ""


def _for_operator(turn: AgentTurn) -> dict[str, Any]:
    context: dict[str, Any] = {"is_operator": True}
    if turn.waiting_for == Wait.OUTAGE:
        context["service"] = Service.objects.filter(name=turn.held_by).first()
    if turn.waiting_for == Wait.OPERATOR:
        context["limits_form"] = LimitsForm.for_stop(turn)
        if turn.error_code == "daily_budget":
            context["budget_form"] = BudgetForm.above(*today(turn.version.agent))
    return context


@screen("POST")
def cancel_turn(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        cancel(key, actor=request.user, reason=request.POST.get("reason", ""))
    except (Conflict, Invalid) as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:turn", key)


@screen("GET", "POST")
def retry_turn(request: SignedInRequest, key: UUID) -> HttpResponse:
    """Shows what a retry would do, and then does it."""
    problem, reason = None, request.POST.get("reason", "")
    if request.method == "POST":
        try:
            retry(key, actor=request.user, reason=reason)
            return redirect("admin:turn", key)
        except (Conflict, Invalid) as refusal:
            problem = refusal
    turn = find_turn(key, request.user)
    require_role(request.user, Role.OPERATOR, to="retry a turn")
    reopened = set(items_to_reopen(turn))
    refused = retry_refusal(turn)
    context = {
        "title": f"Retry {turn.version.agent.title} {turn.reference}",
        "turn": turn,
        "steps": [(item, _on_retry(item, item in reopened)) for item in turn.items.all()],
        "problem": problem or refused,
        "is_refused": refused is not None,
        "reason": reason,
    }
    status = status_of(problem) if problem else 200
    return render(request, "console/turn/retry.html", context, status=status)


def _on_retry(item: AgentPlanItem, is_reopened: bool) -> str:
    if item.is_settled and not is_reopened:
        return "Reused, and does not run again"
    if not item.writes:
        return "Runs again"
    grant = getattr(item.request, "grant", None) or item.grant
    if grant and not grant.voided_at and item.error_code != "rejected":
        return "Runs again if its approval still holds, and otherwise needs a new one"
    return "Needs an approval before it runs"


@screen("GET")
def download(request: SignedInRequest, key: UUID, artifact_key: UUID) -> HttpResponse:
    artifact = get_object_or_404(find_turn(key, request.user).artifacts, pk=artifact_key)
    headers = {
        "Content-Disposition": content_disposition_header(True, artifact.name),
        # A tool wrote this, so no browser may run it as one of our pages.
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
    return HttpResponse(bytes(artifact.content), artifact.media_type, headers=headers)
