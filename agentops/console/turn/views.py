from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn.coding import coding_of
from agentops.console.turn.folds import Window
from agentops.console.turn.history import Search, history, is_failure
from agentops.console.turn.limits import BudgetForm, LimitsForm, usage_of
from agentops.console.turn.mismatch import mismatch_of
from agentops.console.turn.steps import Step, folded, steps_of
from agentops.console.turn.tasks import openable, outline_of
from agentops.presenting.decision.progress import PROGRESS, Progress
from agentops.presenting.turn.figures import shares
from agentops.presenting.turn.timeline import Line, timeline
from approvals.models import ApprovalRequest, Role, User
from approvals.requests.eligibility import approvers
from approvals.requests.visibility import visible_requests
from tools.base import clock
from tools.base.errors import Conflict, Invalid
from turns.actions.cancel import cancel
from turns.actions.causes import counted_once
from turns.actions.lookups import find_turn, may_steer, operates
from turns.actions.provenance import labels_of
from turns.actions.retry import retry_refusal
from turns.engine.limits import today
from turns.models import (
    AgentTurn,
    ArtifactRole,
    Draft,
    ItemKind,
    ItemStatus,
    Service,
    TurnStatus,
    Wait,
)
from turns.reports import phases
from turns.reports.card import WorkCard, card_of
from turns.reports.kin import kin_of
from turns.reports.replies import may_read_summaries, structured_output


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    user = request.user
    turn = find_turn(key, user)
    events = list(turn.events.select_related("actor"))
    card = card_of(turn, items := list(turn.items.select_related("grant")))
    asked = ApprovalRequest.objects.filter(link__turn=turn).defer("arguments_text", "facts_text")
    requests = list(asked.select_related("owner").order_by("created_at"))
    lines = timeline(events, items, requests)
    spans = list(phases.spans(events, now=clock.now()))
    steps = steps_of(card, items, lines, spans, user)
    context = {
        "title": f"{turn.version.agent.title} {turn.reference}",
        "turn": turn,
        "card": card,
        "socket": f"/ws/turns/{turn.pk}?after={turn.last_seq}&drafts=1&tasks=1",
        "obstacle": _obstacle(turn),
        "mismatch": mismatch_of(turn, items),
        "structure": structured_output(turn),
        "kept_signals": turn.signals.filter(taken_by=None).select_related("sender")[:20],
        "labels": labels_of(turn, user),
        "closed_requests": _closed_to(user, requests),
        "draft": Draft.objects.filter(turn=turn).first(),
        **_steps(card, steps, user),
        **_family(request, card),
        "step_window": Window.of(folded(steps), request.GET.get("step", "")),
        **_pending([each for each in requests if each.is_pending]),
        **_timeline(request, lines, spans),
        **_artifacts(turn),
        **coding_of(turn, items),
        **_offers(turn, user),
    }
    context["address"] = _pinned(
        request, step=context["step_window"], event=context["event_window"]
    )
    return render(request, "console/turn/turn.html", context)


def _closed_to(user: User, requests: list[ApprovalRequest]) -> set[UUID]:
    """Those that get no link. To see a turn, as a guest does, is not to see its requests."""
    others = {each.pk for each in requests if each.requester_id != user.pk}
    return others - set(visible_requests(user).filter(pk__in=others).values_list("pk", flat=True))


def _pinned(request: SignedInRequest, **windows: Window[Any]) -> str:
    """What live updates fetch, so that they take away nothing that the page now holds."""
    query = request.GET.copy()
    for name, window in windows.items():
        query[name] = str(window.left_out + 1)
    return f"{request.path}?{query.urlencode()}"


def _steps(card: WorkCard, steps: list[Step], user: User) -> dict[str, Any]:
    effects = [step for step in steps if step.is_effect]
    items = [*(step.item for step in steps), *(each.step.item for each in card.task_changes)]
    has_summary = any(item.kind == ItemKind.COMPACTION for item in items)
    return {
        "effects": effects,
        "change_count": len(effects) + len(card.task_changes),
        "models": list(dict.fromkeys(item.model for item in items if item.model and item.attempts)),
        "reads_summaries": has_summary and may_read_summaries(card.turn.session_id, user),
        "flagged": [step.item for step in steps if step.is_flagged],
        "waits": [step for step in steps if step.is_waiting],
        "unsettled": [step for step in steps if not (step.item.is_settled or step.task)],
        "in_doubt": [item for item in items if item.status == ItemStatus.IN_DOUBT],
    }


def _family(request: SignedInRequest, card: WorkCard) -> dict[str, Any]:
    """Who may not see the root is shown only what this turn and its own tasks have spent."""
    turn, tree = card.turn, card.tree
    kin = kin_of([turn], request.user)[turn.pk] if turn.parent_id else None
    return {
        "kin": kin,
        "outline": outline_of(tree, is_whole=request.GET.get("tasks") == "all"),
        "awaited": tree.under_way,
        "openable": openable([tree], request.user),
        "usage": usage_of(turn, len(card.steps), (kin and kin.family) or tree),
    }


def _pending(pending: list[ApprovalRequest]) -> dict[str, Any]:
    """Naming the approvers takes queries for each request, so only the first gets that."""
    prefetch_related_objects(pending, *PROGRESS)
    progress = [Progress.of(each) for each in pending]
    needs = ", ".join(dict.fromkeys(each.needs for each in progress))
    return {
        "pending": list(zip(pending, progress, strict=True)),
        "approvers": list(approvers(pending[0])) if pending else [],
        "reviewers": "" if all(each.is_plain for each in progress) else needs,
    }


def _timeline(
    request: SignedInRequest, lines: Sequence[Line], spans: Sequence[phases.Span]
) -> dict[str, Any]:
    search = Search.of(request.GET)
    found = history(lines, spans, search)
    return {
        "search": search,
        "event_window": Window.of(found, request.GET.get("event", "")),
        "events_found": sum(len(fold.rows) for fold in found),
        "events_in_all": len(lines),
        "has_failures": any(map(is_failure, lines)),
        # A link to an event leaves the search, which may hide it and does hide its neighbours.
        "whole": request.path if search else "",
        "shares": shares(spans),
        "seconds": sum(span.seconds for span in spans),
    }


def _artifacts(turn: AgentTurn) -> dict[str, Any]:
    kept = list(turn.artifacts.defer("content").order_by("created_at"))
    return {
        "files": [each for each in kept if each.role == ArtifactRole.FILE],
        "expired": {each.pk for each in kept if each.expired_at},
        "large_results": [each for each in kept if each.role == ArtifactRole.RESULT],
    }


def _obstacle(turn: AgentTurn) -> str:
    """A woken turn keeps its old error until a worker takes it. A doubt has its own words."""
    is_current = turn.waiting_for or turn.cancel_requested_at
    return turn.error if is_current and turn.error_code != "outcome_unknown" else ""


def _offers(turn: AgentTurn, user: User) -> dict[str, Any]:
    steers, is_request = may_steer(turn, user), not (turn.parent_id or turn.is_replay)
    return {
        "is_own": is_request and turn.requester_id == user.pk and user.has_role(Role.STAFF),
        "may_cancel": steers and not (turn.has_ended or turn.cancel_requested_at),
        "may_signal": steers,
        **(_for_operator(turn) if operates(turn, user) else {}),
    }


def _for_operator(turn: AgentTurn) -> dict[str, Any]:
    context: dict[str, Any] = {
        "is_operator": True,
        "offers_retry": turn.status in (TurnStatus.FAILED, TurnStatus.NEEDS_OPERATOR),
        "retry_refusal": retry_refusal(turn),
        "callbacks": list(turn.callbacks.order_by("-created_at")),
    }
    if turn.status == TurnStatus.FAILED:
        context["has_cause"] = counted_once(AgentTurn.objects.filter(pk=turn.pk)).exists()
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
