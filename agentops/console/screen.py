"""What every view shares: who is asking, and how a refusal is presented."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.urls import is_valid_path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from agentops.console.errors.views import refusal_page
from approvals.models import User
from tools.base.errors import Refused

View = Callable[..., HttpResponseBase]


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
        def presenting(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
            if request.method != "POST" and "GET" not in methods:
                return _back_to_its_page(request)
            try:
                return view(request, **parameters)
            except Refused as refusal:
                return refusal_page(request, refusal)

        return require_http_methods(list({*methods, "GET", "HEAD"}))(presenting)

    return decorate


def _back_to_its_page(request: HttpRequest) -> HttpResponse:
    """A form that is sent after the login has lapsed comes back from the login page as a GET."""
    messages.warning(request, _("Nothing was changed. If you had just sent a form, send it again."))
    path = request.path.rstrip("/")
    while path := path.rpartition("/")[0]:
        if is_valid_path(f"{path}/"):
            return redirect(f"{path}/")
    return redirect("admin:index")
