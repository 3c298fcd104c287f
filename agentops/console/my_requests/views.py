from django.http import HttpResponse
from django.shortcuts import render

from agentops.console.paging import page_of
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import listed_turns


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    page = page_of(listed_turns(request.user).filter(requester=request.user), request)
    return render(request, "console/my_requests.html", {"title": "My requests", "page": page})
