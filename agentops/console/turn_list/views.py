from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import TurnFilters, listed_turns
from agentops.presenting.paging import page_of


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    filters = TurnFilters(request.GET, request.user)
    page = page_of(filters.narrow(listed_turns(request.user), request.user), request)
    context = {"title": _("Turns"), "filters": filters, "page": page}
    return render(request, "console/turn_list.html", context)
