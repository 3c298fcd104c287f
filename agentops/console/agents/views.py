from django.http import HttpResponse
from django.shortcuts import render

from agentops.console.agents.catalogue import Offer, offers
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn.limits import Usage
from approvals.models import Role
from turns.actions.submit import current_version
from turns.engine.limits import today


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    context = {"title": "Agents", "offers": offers(request.user)}
    return render(request, "console/agents/list.html", context)


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    version = current_version(name, request.user)
    spent, budget = today(version.agent)
    oversees = request.user.has_role(Role.OPERATOR) or request.user.has_role(Role.ADMIN)
    context = {
        "title": version.agent.title,
        "offer": Offer(version.agent, version),
        "shows_prompt": oversees,
        "limits": version.limits,
        "spend": Usage.of_dollars("Spent today", spent, budget) if oversees and budget else None,
        "is_raised": budget != version.limits.daily_cost,
    }
    return render(request, "console/agents/agent.html", context)
