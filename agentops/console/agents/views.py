from django.http import HttpResponse
from django.shortcuts import render

from agentops.console.agents.catalogue import Offer, offers
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from turns.actions.submit import current_version


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    return render(request, "console/agents/list.html", {"title": "Agents", "offers": offers()})


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    version = current_version(name)
    context = {
        "title": version.agent.title,
        "offer": Offer(version.agent, version),
        "shows_prompt": request.user.has_role(Role.OPERATOR) or request.user.has_role(Role.ADMIN),
    }
    return render(request, "console/agents/agent.html", context)
