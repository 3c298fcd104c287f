from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from agentops.presenting.tools.catalogue import (
    FILTERS,
    catalogue,
    find_entry,
    recent_failures,
    rules_on,
    servers,
)
from tools.declaration.modes import Flow, Mode


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    entries = catalogue(request.user)
    asked = {name: request.GET.get(name, "").strip() for name in FILTERS}
    context = {
        "title": _("Tools"),
        "page": page_of([each for each in entries if each.matches(**asked)], request),
        "asked": asked,
        "servers": servers(request.user),
        "is_filtered": any(asked.values()),
        "modes": Mode.choices,
        "flows": Flow.choices,
        "agents": sorted({agent.name for each in entries for agent in each.agents}),
    }
    return render(request, "console/tools/list.html", context)


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    entry = find_entry(name, request.user)
    context = {
        "title": entry.tool.title,
        "entry": entry,
        "tool": entry.tool,
        "rules": rules_on(name, request.user),
        "failures": recent_failures(name, request.user),
    }
    return render(request, "console/tools/tool.html", context)
