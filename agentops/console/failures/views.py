from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django import forms
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm, Prose
from agentops.console.failures.wording import headline
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.console.turn_list.filters import listed_turns
from agentops.presenting.paging import page_of
from agentops.presenting.time_field import TimeInUtc
from approvals.models import User
from tools.base import clock
from tools.base.errors import NotFound
from tools.base.text import shorten, storable
from turns.actions.causes import MOST_AT_ONCE, VERBS, act_on_all, causes, sharing
from turns.engine.limits import TURN_LIMIT_CODES
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, TurnStatus
from turns.providers.interface import CONTEXT_FULL

RECENT = timedelta(days=7)
BEYOND_RETRY = {"outcome_unknown", "no_approver", "daily_budget", *TURN_LIMIT_CODES}
"""A retry of each turn would only be refused."""


class BulkForm(ActionForm):
    reason = Prose(
        label=gettext_lazy("Reason"),
        help_text=gettext_lazy("It goes on each turn's timeline."),
        error_messages={"required": gettext_lazy("Say why, for the record.")},
    )
    seen_last_at = TimeInUtc()
    seen_count = forms.IntegerField(min_value=0)


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    context = {
        "title": _("Failures"),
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
        turn__is_replay=False,
        turn__created_at__gt=clock.now() - RECENT,
    ).exclude(error_code=CONTEXT_FULL)  # A compaction mended those.
    groups = steps.values("tool", "error_code").annotate(
        count=Count("turn", distinct=True), example=Max("error"), last_at=Max("ended_at")
    )
    return list(groups.order_by("-count", "tool", "error_code")[:50])


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    user = request.user
    names = ("status", "code", "source")
    cause: dict[str, Any] = {name: storable(request.GET.get(name, "")) for name in names}
    turns = sharing(user, **cause)
    if cause["status"] not in VERBS or not cause["code"]:
        raise NotFound(_("There is no such cause. Choose one under Failures."))
    form, verb = BulkForm(posted(request)), request.POST.get("verb", "")
    if job := form.send(partial(act_on_all, verb, actor=user, **cause)):
        return redirect("admin:job", job.pk)
    last_at = _shown_until(request) or turns.aggregate(at=Max("updated_at"))["at"] or clock.now()
    shown = Q(updated_at__lte=last_at)
    counts = turns.aggregate(
        count=Count("pk", filter=shown),
        newer=Count("pk", filter=~shown),
        tasks=Count("parent", filter=shown),
    )
    count, verbs = counts["count"], VERBS[cause["status"]]
    pinned = {**cause, "page": request.GET.get("page", ""), "last_at": last_at.isoformat()}
    context = {
        "title": headline(shorten(cause["code"], 64)),
        "cause": cause,
        "status_label": TurnStatus(cause["status"]).label,
        "page": page_of(listed_turns(user).filter(pk__in=turns.filter(shown)), request),
        "count": count,
        "newer": counts["newer"],
        "has_tasks": counts["tasks"] > 0,
        "last_at": pinned["last_at"],
        # A live update may take turns away from what the button acts on, but never adds any.
        "address": f"{request.path}?{urlencode(pinned)}",
        "at_once": min(count, MOST_AT_ONCE),
        "may_retry": "retry" in verbs and cause["code"] not in BEYOND_RETRY,
        "may_cancel": "cancel" in verbs,
        "is_at_limit": cause["code"] in (*TURN_LIMIT_CODES, "daily_budget"),
        "form": form,
    }
    return render(request, "console/failures/cause.html", context, status=form.status)


def _shown_until(request: SignedInRequest) -> datetime | None:
    """Set by a live update, and by a form that comes back with an error."""
    text = request.POST.get("seen_last_at") or request.GET.get("last_at", "")
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
