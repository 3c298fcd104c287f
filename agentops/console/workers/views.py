from django.db.models import Count, F, Min, Q
from django.db.models.functions import Now
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.paging import page_of
from agentops.console.screen import SignedInRequest, screen
from agentops.console.workers.fleet import Fleet
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.models import AgentTurn, WorkerCluster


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
        "due": due.aggregate(
            count=Count("pk"),
            since=Min("due_at"),
            too_new=Count("pk", filter=Q(state_version__gt=fleet.state_version)),
        ),
    }
    return render(request, "console/workers.html", context)
