from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.pauses.forms import PauseForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.paging import page_of
from agentops.presenting.reach import Reach
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.actions.pause import pause, resume, visible_pauses
from turns.engine.holds.pauses import PREFIX
from turns.models import Pause


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.OPERATOR, to=_("see pauses and outages"))

    def begin(what: str, reason: str) -> Pause:
        scope, _colon, name = what.partition(":")
        return pause(scope, name, actor=request.user, reason=reason)

    form = PauseForm(posted(request), user=request.user, initial={"what": request.GET.get("what")})
    if form.send(begin):
        return redirect("admin:pauses")
    reach = Reach(request.user)
    held = reach.held
    pauses = visible_pauses(request.user).select_related("paused_by", "resumed_by")
    troubled = Q(allowance__isnull=False) | Q(failures__gt=0) | Q(name__in=held)
    services = reach.services().filter(troubled).order_by("name")
    context = {
        "title": _("Pauses and outages"),
        "form": form,
        "in_force": [(p, held.get(f"{PREFIX}{p.pk}", 0)) for p in pauses.filter(resumed_at=None)],
        "services": [(each, held.get(each.name, 0), reach.last_error(each)) for each in services],
        "page": page_of(pauses.exclude(resumed_at=None).order_by("-resumed_at", "pk"), request),
    }
    return render(request, "console/pauses/pauses.html", context, status=form.status)


@screen("POST")
def resume_pause(request: SignedInRequest, key: UUID) -> HttpResponse:
    resumed = resume(key, actor=request.user)
    messages.success(request, _("Resumed %(what)s.") % {"what": resumed})
    return redirect("admin:pauses")


@screen("POST")
def probe_service(request: SignedInRequest, name: str) -> HttpResponse:
    service = Reach(request.user).probe(name)
    message = _("The next call to %(service)s goes now, as a probe.")
    messages.info(request, message % {"service": service})
    return redirect("admin:pauses")
