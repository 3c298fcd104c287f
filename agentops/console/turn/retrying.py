"""The page that shows what a retry would do, and then does it."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, Invalid
from turns.actions.lookups import find_turn
from turns.actions.retry import items_to_reopen, retry, retry_refusal
from turns.models import AgentPlanItem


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
        "problem": problem or refused,
        "is_refused": refused is not None,
        "reason": reason,
    }
    status = status_of(problem) if problem else 200
    return render(request, "console/turn/retry.html", context, status=status)


def _seen_seq(request: SignedInRequest) -> int | None:
    """So that the retry is the one that was previewed."""
    sent = request.POST.get("seen_seq", "")
    return int(sent) if sent.isdecimal() and len(sent) < 10 else None


def _on_retry(item: AgentPlanItem, is_reopened: bool) -> str:
    if item.is_settled and not is_reopened:
        return _("Reused, and does not run again")
    if not item.writes:
        return _("Runs again")
    grant = getattr(item.request, "grant", None) or item.grant
    if grant and not grant.voided_at and item.error_code != "rejected":
        return _("Runs again if its approval still holds, and otherwise needs a new one")
    return _("Needs an approval before it runs")
