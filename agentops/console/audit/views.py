from uuid import UUID

from django.http import Http404, HttpResponse

from agentops.console.screen import SignedInRequest, screen


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    raise Http404


@screen("GET")
def why(request: SignedInRequest, key: UUID) -> HttpResponse:
    raise Http404
