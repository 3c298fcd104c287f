from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.agents.catalogue import Offer, offers
from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn.limits import Usage
from agentops.presenting.agents.differences import spell_schema
from agentops.presenting.tools.catalogue import reads_catalogue
from agentops.presenting.tools.parameters import parameters_in
from tools.base.errors import Invalid
from turns.actions import design
from turns.actions.submit import current_version
from turns.engine.limits import today
from turns.models import AgentTurn


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    known = design.overseen_agents(request.user) if design.oversees(request.user) else None
    context = {
        "title": _("Agents"),
        "offers": offers(request.user),
        "retired": [] if known is None else known.filter(current_version=None),
    }
    return render(request, "console/agents/list.html", context)


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    if oversees := design.oversees(request.user):
        version = design.find_version(design.find_agent(name, request.user))
    else:
        version = current_version(name, request.user)
    spent, budget = today(version.agent)
    context = {
        "title": version.agent.title,
        "agent": version.agent,
        "version": version,
        "offer": Offer(version.agent, version),
        "parameters": parameters_in(version.schema),
        "output_schema": spell_schema(version.output_schema),
        "oversees": oversees,
        "reads_catalogue": reads_catalogue(request.user),
        "limits": version.limits,
        "spend": Usage.of_dollars(_("Spent today"), spent, budget) if oversees and budget else None,
        "is_raised": budget != version.limits.daily_cost,
    }
    return render(request, "console/agents/agent.html", context)


@screen("GET", "POST")
def retire(request: SignedInRequest, name: str) -> HttpResponse:
    design.require_admin(request.user)
    design.require_no_file(agent := design.find_agent(name, request.user))
    reason, refusal = request.POST.get("reason", ""), None
    if request.method == "POST":
        try:
            design.retire(name, actor=request.user, reason=reason)
            messages.success(request, _("Retired. It takes no more tasks."))
            return redirect("admin:agent", name)
        except Invalid as error:
            refusal = error
    turns = AgentTurn.objects.unfinished().filter(version__in=agent.history)
    context = {
        "title": _("Retire %(agent)s") % {"agent": agent.title},
        "agent": agent,
        "is_busy": turns.exists(),
        "reason": reason,
        "refusal": refusal,
    }
    status = status_of(refusal) if refusal else 200
    return render(request, "console/agents/retire.html", context, status=status)


@screen("POST")
def restore(request: SignedInRequest, name: str) -> HttpResponse:
    design.restore(name, actor=request.user)
    messages.success(request, _("Restored. It takes tasks again."))
    return redirect("admin:agent", name)
