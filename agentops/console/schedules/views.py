import uuid

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from tools.base.errors import Conflict
from tools.base.secrets import masked
from turns.triggers.schedules.lookups import find_schedule, list_schedules, runs_of
from turns.triggers.schedules.steering import pause_schedule, resume_schedule, run_now


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    context = {"title": _("Schedules"), "page": page_of(list_schedules(request.user), request)}
    return render(request, "console/schedules/list.html", context)


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    context = {
        "title": name,
        "schedule": find_schedule(name, request.user),
        "page": page_of(runs_of(name, request.user), request),
        "key": uuid.uuid4().hex,
    }
    return render(request, "console/schedules/schedule.html", context)


@screen("POST")
def run(request: SignedInRequest, name: str) -> HttpResponse:
    try:
        asked, _is_new = run_now(name, actor=request.user, key=request.POST.get("key", ""))
    except Conflict as refusal:
        messages.error(request, masked(str(refusal)))
    else:
        if asked.turn:
            message = _("It has started, as %(reference)s.") % {"reference": asked.turn.reference}
            messages.success(request, message)
        else:
            messages.success(request, asked.cause or _("It is queued behind an earlier run."))
    return redirect("admin:schedule", name)


@screen("POST")
def pause(request: SignedInRequest, name: str) -> HttpResponse:
    pause_schedule(name, actor=request.user)
    messages.success(request, _("It is paused. Turns that have started go on."))
    return redirect("admin:schedule", name)


@screen("POST")
def resume(request: SignedInRequest, name: str) -> HttpResponse:
    resume_schedule(name, actor=request.user)
    messages.success(request, _("It goes on from its next slot."))
    return redirect("admin:schedule", name)
