from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.memories.filters import MemoryFilters
from agentops.console.memories.forms import AddForm, CorrectForm, scopes_for
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.memories import listed_for, rows_of
from agentops.presenting.paging import page_of
from tools.base.errors import Forbidden
from turns.actions.memories import find_memory, remove_memory


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    filters = MemoryFilters(request.GET, request.user)
    page = page_of(filters.narrow(listed_for(request.user)), request)
    context = {
        "title": _("Memory"),
        "filters": filters,
        "is_narrowed": filters.has_changed() or page.number > 1,
        "page": page,
        "rows": rows_of(page.rows, request.user),
        "may_add": bool(scopes_for(request.user)),
    }
    return render(request, "console/memories/list.html", context)


@screen("GET", "POST")
def add(request: SignedInRequest) -> HttpResponse:
    if not scopes_for(request.user):
        raise Forbidden(_("Only staff, operators and admins can add a memory."))
    form = AddForm(posted(request), user=request.user, agent=request.GET.get("agent", ""))
    if form.send(form.add):
        messages.success(request, _("The memory is saved."))
        return redirect("admin:memories")
    context = {"title": _("Add a memory"), "form": form}
    return render(request, "console/memories/add.html", context, status=form.status)


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    memory = find_memory(key, request.user)
    form = CorrectForm(posted(request), user=request.user, memory=memory)
    if form.send(form.correct):
        messages.success(request, _("The memory is saved."))
        return redirect("admin:memory", key)
    context = {
        "title": _("Memory %(reference)s") % {"reference": memory.reference},
        "memory": memory,
        "row": rows_of([memory], request.user)[0],
        "form": form,
    }
    return render(request, "console/memories/memory.html", context, status=form.status)


@screen("POST")
def remove(request: SignedInRequest, key: UUID) -> HttpResponse:
    remove_memory(key, actor=request.user)
    messages.success(request, _("The memory is removed."))
    return redirect("admin:memories")
