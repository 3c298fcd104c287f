from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from agentops.presenting.workspaces import rows_of
from turns.models import AgentTurn
from turns.models.workspace import WorkspaceStatus
from turns.retention.workspaces import (
    abandon_workspace,
    remove_workspace,
)
from turns.workspaces.lookups import find_workspace, operated_workspaces


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    found, status = operated_workspaces(request.user), request.GET.get("status", "")
    if status:  # A wrong one matches nothing, so that a full list never passes for a filtered one.
        found = found.in_status(status) if status in WorkspaceStatus.values else found.none()
    page = page_of(found, request)
    context = {
        "title": _("Workspaces"),
        "statuses": WorkspaceStatus.choices,
        "status": status,
        "page": page,
        "rows": rows_of(page.rows, request.user),
    }
    return render(request, "console/workspaces/list.html", context)


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    workspace = find_workspace(key, request.user)
    turns = AgentTurn.objects.visible_to(request.user).filter(session=workspace.session_id)
    context = {
        "title": _("Workspace %(reference)s") % {"reference": workspace.reference},
        "workspace": workspace,
        "row": rows_of([workspace], request.user)[0],
        "last_turn": turns.order_by("-position").only("pk").first(),
    }
    return render(request, "console/workspaces/workspace.html", context)


@screen("POST")
def remove(request: SignedInRequest, key: UUID) -> HttpResponse:
    remove_workspace(key, actor=request.user)
    messages.success(request, _("The workspace is closed, and a worker will now remove it."))
    return redirect("admin:workspace", key)


@screen("POST")
def abandon(request: SignedInRequest, key: UUID) -> HttpResponse:
    abandon_workspace(key, actor=request.user)
    messages.success(request, _("Its removal will not be tried again."))
    return redirect("admin:workspace", key)
