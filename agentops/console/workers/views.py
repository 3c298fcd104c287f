from django.contrib import messages
from django.db.models import Count, F, Min, Q
from django.db.models.functions import Now
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.console.workers.fleet import Fleet
from agentops.presenting.paging import page_of
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.models import AgentTurn, WorkerCluster
from turns.workspaces.hosts import release_host, silent_pins


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.OPERATOR, to=_("see the workers"))
    fleet = Fleet.now()
    clusters = WorkerCluster.objects.with_liveness().annotate(now=Now())
    due = AgentTurn.objects.operated_by(request.user).filter(due_at__isnull=False)
    context = {
        "title": _("Workers"),
        "fleet": fleet,
        "page": page_of(clusters.order_by(F("is_alive").desc(), "-started_at", "pk"), request),
        "silent": silent_pins(request.user).values("host").annotate(n=Count("pk")).order_by("host"),
        "due": due.aggregate(
            count=Count("pk"),
            since=Min("due_at"),
            too_new=Count("pk", filter=Q(state_version__gt=fleet.state_version)),
        ),
    }
    return render(request, "console/workers.html", context)


@screen("POST")
def release(request: SignedInRequest) -> HttpResponse:
    release_host(request.POST.get("host", ""), actor=request.user)
    messages.success(request, _("Any worker can now run those turns, without their files."))
    return redirect("admin:workers")
