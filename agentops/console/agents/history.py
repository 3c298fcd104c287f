"""An agent's versions: their list, the difference between two, rollback and export."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.agents.differences import compare
from agentops.presenting.agents.downloads import agent_file
from agentops.presenting.paging import page_of
from approvals.models import Role
from tools.base.errors import Conflict, Invalid
from turns.actions.design import (
    Saved,
    as_it_was,
    find_agent,
    find_pair,
    find_version,
    require_admin,
    require_editable,
    roll_back,
)
from turns.actions.vetting import faults_in


def number_in(request: HttpRequest, name: str) -> int | None:
    text = (request.POST if request.method == "POST" else request.GET).get(name, "")
    if text and not (text.isdecimal() and len(text) < 10):
        raise Invalid(_("'%(name)s' must be a number. Check the address.") % {"name": name})
    return int(text) if text else None


def announce(request: HttpRequest, saved: Saved) -> None:
    number = {"number": saved.version.number}
    if saved.is_new:
        messages.success(request, _("Published version %(number)s. New tasks use it.") % number)
    else:
        messages.info(request, _("Nothing has changed, so version %(number)s stays.") % number)


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    agent = find_agent(name, request.user)
    old, new = find_pair(agent, number_in(request, "from"), number_in(request, "to"))
    is_editable = agent.current_version_id and not agent.source
    context = {
        "title": _("History of %(agent)s") % {"agent": agent.title},
        "agent": agent,
        "page": page_of(agent.history.select_related("author").defer("prompt"), request),
        "numbers": list(agent.history.values_list("number", flat=True)),
        "diff": compare(old, new),
        "may_roll_back": is_editable and request.user.has_role(Role.ADMIN),
    }
    return render(request, "console/agents/history.html", context)


@screen("GET")
def export(request: SignedInRequest, name: str) -> HttpResponse:
    return agent_file(find_version(find_agent(name, request.user), number_in(request, "version")))


@screen("GET", "POST")
def go_back(request: SignedInRequest, name: str, number: int) -> HttpResponse:
    require_admin(user := request.user)
    require_editable(agent := find_agent(name, user))
    old, note, refusal = find_version(agent, number), request.POST.get("note", ""), None
    if request.method == "POST":
        seen = number_in(request, "seen_version") or 0
        try:
            announce(request, roll_back(name, to=number, actor=user, seen_version=seen, note=note))
            return redirect("admin:agent_history", name)
        except (Conflict, Invalid) as error:
            refusal = error
    latest, faults = find_version(agent), list(faults_in(as_it_was(old), user))
    old.team_name = latest.team_name  # For the comparison alone: a rollback keeps today's team.
    context = {
        "title": _("Roll back to version %(number)s") % {"number": number},
        "agent": agent,
        "diff": compare(latest, old),
        "faults": faults,
        "refusal": None if faults else refusal,
        "note": note,
    }
    status = status_of(refusal) if refusal else 200
    return render(request, "console/agents/rollback.html", context, status=status)
