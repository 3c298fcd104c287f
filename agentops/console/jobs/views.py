from django.http import HttpResponse
from django.shortcuts import render

from agentops.console.paging import page_of
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.models import BackgroundJob


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.OPERATOR, to="see background jobs")
    page = page_of(BackgroundJob.objects.order_by("-created_at", "pk"), request)
    return render(request, "console/jobs.html", {"title": "Jobs", "page": page})
