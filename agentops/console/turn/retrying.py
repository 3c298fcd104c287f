"""The page that shows what a retry would do, and then does it."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, Invalid
from turns.actions.lookups import find_turn, operates
from turns.actions.retry import items_to_reopen, retry, retry_refusal
from turns.models import AgentPlanItem, AgentTurn, ItemKind, ItemStatus

MOST_TASKS = 50
"""Of each depth, whose own steps are listed."""


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    problem, reason = None, request.POST.get("reason", "")
    if request.method == "POST":
        try:
            retry(key, actor=request.user, reason=reason, seen_seq=_seen_seq(request))
            return redirect("admin:turn", key)
        except (Conflict, Invalid) as refusal:
            problem = refusal
    turn = find_turn(key, request.user)
    require_role(request.user, Role.OPERATOR, to=_("retry a turn"))
    reopened = set(items_to_reopen(turn))
    refused = retry_refusal(turn)
    items = turn.items.select_related("grant", "request__grant").defer("result_text")
    names = {"agent": turn.version.agent.title, "reference": turn.reference}
    context = {
        "title": _("Retry %(agent)s %(reference)s") % names,
        "turn": turn,
        "steps": [(item, _on_retry(item, item in reopened)) for item in items],
        "task_steps": [(item, _on_retry(item, True)) for item in _reopened_under(reopened)],
        "problem": problem or refused,
        "is_refused": refused is not None,
        "reason": reason,
        "is_operator": operates(turn, request.user),
        "most_tasks": MOST_TASKS
        if sum(i.kind == ItemKind.TASK for i in reopened) > MOST_TASKS
        else 0,
    }
    status = status_of(problem) if problem else 200
    return render(request, "console/turn/retry.html", context, status=status)


def _seen_seq(request: SignedInRequest) -> int | None:
    """So that the retry is the one that was previewed."""
    sent = request.POST.get("seen_seq", "")
    return int(sent) if sent.isdecimal() and len(sent) < 10 else None


def _reopened_under(items: Iterable[AgentPlanItem]) -> list[AgentPlanItem]:
    """What runs again within the tasks that these steps started, at any depth."""
    found: list[AgentPlanItem] = []
    while tasks := list(_tasks_of(items)[:MOST_TASKS]):
        steps = reduce(or_, map(items_to_reopen, tasks)).order_by("turn__created_at", "ordinal")
        items = list(steps.select_related("turn", "grant", "request__grant").defer("result_text"))
        found += items
    return found


def _tasks_of(items: Iterable[AgentPlanItem]) -> QuerySet[AgentTurn]:
    keys = [item.pk for item in items if item.kind == ItemKind.TASK]
    return AgentTurn.objects.filter(pk__in=keys).only("failed_ordinal").order_by("created_at")


def _on_retry(item: AgentPlanItem, is_reopened: bool) -> str:
    if item.kind == ItemKind.TASK and item.status == ItemStatus.PLANNED:
        return _("The task goes on as it is")
    if item.kind == ItemKind.TASK and is_reopened:
        return _("The task goes on from where it failed, and repeats no change")
    if item.is_settled and not is_reopened:
        return _("Reused, and does not run again")
    if not item.writes:
        return _("Runs again")
    grant = getattr(item.request, "grant", None) or item.grant
    if grant and not grant.voided_at and item.error_code != "rejected":
        return _("Runs again if its approval still holds, and otherwise needs a new one")
    return _("Needs an approval before it runs")
