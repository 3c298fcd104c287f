from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.my_requests.filters import RequestFilters
from agentops.console.my_requests.rows import own_turns, rows_of
from agentops.console.paging import page_of
from agentops.console.screen import SignedInRequest, screen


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
    }
    return render(request, "console/my_requests.html", context)
