from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.my_requests.filters import RequestFilters
from agentops.console.my_requests.rows import own_turns, rows_of
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from approvals.models import User
from turns.models import SessionMember

MOST_SHARED = 20


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    filters = RequestFilters(request.GET, request.user)
    page = page_of(filters.narrow(own_turns(request.user)), request)
    context = {
        "title": _("My requests"),
        "filters": filters,
        "is_narrowed": filters.has_changed() or page.number > 1,
        "page": page,
        "rows": rows_of(page.rows),
        "shared": _shared_with(request.user),
    }
    return render(request, "console/my_requests.html", context)


def _shared_with(user: User) -> QuerySet[SessionMember]:
    places = SessionMember.objects.of(user).filter(session__erased_at=None)
    as_guest = places.exclude(session__owner=user).order_by("-created_at")
    return as_guest.select_related("session__agent", "session__owner")[:MOST_SHARED]
