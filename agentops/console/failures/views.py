from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentops.console.action_form import ActionForm, Prose
from agentops.console.failures.wording import headline
from agentops.console.paging import page_of
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.console.turn_list.filters import listed_turns
from approvals.models import User
from tools.base import clock
from tools.base.errors import NotFound
from tools.base.text import shorten, storable
from turns.actions.causes import MOST_AT_ONCE, VERBS, act_on_all, causes, sharing
from turns.engine.limits import TURN_LIMIT_CODES
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, TurnStatus

RECENT = timedelta(days=7)
BEYOND_RETRY = {"outcome_unknown", "no_approver", "daily_budget", *TURN_LIMIT_CODES}
"""A retry of each turn would only be refused."""


class BulkForm(ActionForm):
    reason = Prose(
        help_text="It goes on each turn's timeline.",
        error_messages={"required": "Say why, for the record."},
    )


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    context = {
        "title": "Failures",
        "causes": [(each, TurnStatus(each.status).label) for each in causes(request.user)],
        "survived": _survived(request.user),
        "has_turns": AgentTurn.objects.operated_by(request.user).exists(),
    }
    return render(request, "console/failures/causes.html", context)


def _survived(user: User) -> list[Any]:
    """Steps that failed in turns that completed, which no status would reveal."""
    steps = AgentPlanItem.objects.filter(
        status=ItemStatus.FAILED,
        turn__in=AgentTurn.objects.operated_by(user),
        turn__status=TurnStatus.COMPLETED,
        turn__created_at__gt=clock.now() - RECENT,
    )
    groups = steps.values("tool", "error_code").annotate(
        count=Count("turn", distinct=True), example=Max("error"), last_at=Max("ended_at")
    )
    return list(groups.order_by("-count", "tool", "error_code")[:50])


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    user = request.user
    cause = {name: storable(request.GET.get(name, "")) for name in ("status", "code", "source")}
    turns = sharing(user, **cause)
    if cause["status"] not in VERBS or not cause["code"]:
        raise NotFound("There is no such cause. Choose one under Failures.")
    form, verb = BulkForm(posted(request)), request.POST.get("verb", "")
    if job := form.send(partial(act_on_all, verb, actor=user, **cause)):
        return redirect("admin:job", job.pk)
    count, verbs = turns.count(), VERBS[cause["status"]]
    context = {
        "title": headline(shorten(cause["code"], 64)),
        "cause": cause,
        "status_label": TurnStatus(cause["status"]).label,
        "page": page_of(listed_turns(user).filter(pk__in=turns), request),
        "count": count,
        "at_once": min(count, MOST_AT_ONCE),
        "may_retry": "retry" in verbs and cause["code"] not in BEYOND_RETRY,
        "may_cancel": "cancel" in verbs,
        "is_at_limit": cause["code"] in (*TURN_LIMIT_CODES, "daily_budget"),
        "form": form,
    }
    return render(request, "console/failures/cause.html", context, status=form.status)
