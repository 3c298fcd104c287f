from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.account.freshness import logged_in_at
from agentops.console.bulk import results
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.bulk.groups import Likeness, groups_for
from agentops.presenting.bulk.table import Table
from agentops.presenting.paging import page_of
from approvals.models import Role
from approvals.people.accounts import require_role
from approvals.requests.voting import needs_fresh_login
from tools.base.errors import Invalid
from tools.base.spellings.numbers import current_format
from tools.base.text import storable
from turns.actions.decide_many import RowResult, Seen, approve_many, reject_many


@screen("GET", "POST")
def review(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.REVIEWER, to=_("decide requests"))
    if request.method != "POST" or request.POST.get("verb") in ("tick", "stay"):
        return _page(request)
    try:
        decided = _decide(request)
    except Invalid as problem:
        return _page(request, problem)
    return redirect("admin:bulk_report", results.keep(request, decided))


@screen("GET")
def show_report(request: SignedInRequest, key: UUID) -> HttpResponse:
    context = {
        "title": _("What was decided"),
        "report": results.report(request, key),
        "groups": groups_for(request.user),
    }
    return render(request, "console/bulk/report.html", context)


def _decide(request: SignedInRequest) -> list[RowResult]:
    rows, verb = list(map(_seen, request.POST.getlist("row"))), request.POST.get("verb")
    if verb == "approve":
        return approve_many(rows, reviewer=request.user, logged_in_at=logged_in_at(request))
    if verb == "reject":
        reason, stop = request.POST.get("reason", ""), request.POST.get("then") == "stop"
        return reject_many(rows, reviewer=request.user, reason=reason, stop=stop)
    raise Invalid(_("Press Approve or Reject."))


def _seen(token: str) -> Seen:
    key, _colon, action_hash = token.partition(":")
    try:
        return Seen(UUID(key), storable(action_hash))
    except ValueError:
        raise Invalid(_("The form was damaged. Tick the rows again.")) from None


def _page(request: SignedInRequest, problem: Invalid | None = None) -> HttpResponse:
    fault = problem.fields[0] if problem and problem.fields else None
    context: dict[str, Any] = {
        "title": _("Review together"),
        "problem": fault.message if fault else problem,
        "reason_fault": fault and fault.place == "reason",
        "reason": request.POST.get("reason", ""),
        "stop": request.POST.get("then") == "stop",
        **(_table(request) if request.GET.get("tool") else {"groups": groups_for(request.user)}),
    }
    return render(request, "console/bulk/review.html", context, status=400 if problem else 200)


def _table(request: SignedInRequest) -> dict[str, Any]:
    names = ("tool", "tool_version", "currency")
    likeness = Likeness(*(storable(request.GET.get(name, "")) for name in names))
    page = page_of(likeness.requests(request.user), request)
    table, proved = Table.of(page.rows, request.user), logged_in_at(request)
    ticked = set(request.POST.getlist("row"))
    if request.POST.get("verb") == "tick":
        ticked |= {row.token for row in table.usual}
    return {
        "likeness": likeness,
        "page": page,
        "table": table,
        "ticked": ticked,
        "number_format": current_format(),
        "must_log_in": any(needs_fresh_login(each, proved) for each in page.rows),
    }
