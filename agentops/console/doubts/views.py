from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.doubts.case import Case
from agentops.console.doubts.forms import ResolutionForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.paging import page_of
from tools.base.errors import Conflict, NotFound
from turns.actions.resolve import doubts, find_item, look_again, resolve
from turns.engine.doubt.evidence import with_evidence
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, UnknownAttempt


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    page = page_of(with_evidence(doubts(request.user)).order_by("started_at", "pk"), request)
    own = AgentTurn.objects.operated_by(request.user)
    context = {
        "title": _("Outcome unknown"),
        "page": page,
        "cases": [Case(item) for item in page.rows],
        "was_ever_used": UnknownAttempt.objects.filter(item__turn__in=own).exists(),
    }
    return render(request, "console/doubts/queue.html", context)


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    find_item(key, request.user)
    form = ResolutionForm(posted(request))
    if form.send(partial(resolve, key, actor=request.user)):
        return redirect("admin:doubt", key)
    item = with_evidence(AgentPlanItem.objects.all()).get(pk=key)
    case = Case(item)
    if not case.attempts:
        raise NotFound(_("The outcome of this step was never in doubt."))
    context = {
        "title": str(item),
        "case": case,
        "item": item,
        "turn": item.turn,
        "form": form,
        "following": doubts(request.user).exclude(pk=key).first(),
        "socket": f"/ws/turns/{item.turn_id}?after={item.turn.last_seq}",
    }
    return render(request, "console/doubts/doubt.html", context, status=form.status)


@screen("POST")
def look(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        if look_again(key, actor=request.user).status == ItemStatus.IN_DOUBT:
            messages.info(request, _("Looked again. The outcome is still unknown."))
    except Conflict as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:doubt", key)
