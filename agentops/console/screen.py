"""What every view shares: who is asking, and how a refusal is presented."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.http import require_http_methods

from agentops.console.errors.views import refusal_page
from approvals.models import User
from tools.base.errors import Refused

View = Callable[..., HttpResponse]


class SignedInRequest(HttpRequest):
    """The site lets only people with a role reach a screen."""

    user: User


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. Unlike `request.POST or None`, it binds a form that was sent empty."""
    return request.POST if request.method == "POST" else None


def screen(*methods: str) -> Callable[[View], View]:
    """A view for these methods. A refusal that it does not present itself gets a page."""

    def decorate(view: View) -> View:
        @wraps(view)
        def presenting(request: HttpRequest, **parameters: Any) -> HttpResponse:
            try:
                return view(request, **parameters)
            except Refused as refusal:
                return refusal_page(request, refusal)

        allowed = [*methods, "HEAD"] if "GET" in methods else [*methods]
        return require_http_methods(allowed)(presenting)

    return decorate
