"""What every route is built on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.http import HttpRequest
from django.views.decorators.csrf import csrf_exempt
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.views import APIView

from agentops.api.parsing import Body, read_object
from agentops.api.problems import Problem
from approvals.models import ApiToken, Scope, User
from approvals.people.tokens import require_scope
from tools.base.errors import FieldError, Invalid


class Endpoint(APIView):
    http_method_names = ["get", "head", "post"]
    post_scope: Scope
    """What a token needs in order to POST here. To read, it needs `read`."""

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if isinstance(token := request.auth, ApiToken):
            is_post = request.method == "POST" and hasattr(self, "post")
            require_scope(token, self.post_scope if is_post else Scope.READ)

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {**super().default_response_headers, "Cache-Control": "no-store"}

    def read(self, shape: type[Body]) -> dict[str, Any]:
        body = shape(data=read_object(self.request))
        body.is_valid(raise_exception=True)
        return dict(body.validated_data)


class ListEndpoint(Endpoint, ListAPIView[Any]):
    """Its `get_queryset` gives the rows that the user may see, in an order with no ties."""


@contextmanager
def faults_within(field: str, *, but: Collection[str] = ()) -> Iterator[None]:
    """An action names a fault from the top of the arguments. The caller sent them in `field`."""
    try:
        yield
    except Invalid as error:
        faults = [
            each if each.place in but else FieldError((field, *each.path), each.message)
            for each in error.fields
        ]
        raise Invalid(str(error), code=error.code, fields=faults) from None


@contextmanager
def faults_named(**names: str) -> Iterator[None]:
    """An action names a fault by its own parameter. The caller sent that under another name."""
    try:
        yield
    except Invalid as error:
        faults = [
            FieldError((names[each.place],), each.message) if each.place in names else each
            for each in error.fields
        ]
        if faults == list(error.fields):
            raise
        raise Invalid(code=error.code, fields=faults) from None


@csrf_exempt
def unknown_path(request: HttpRequest) -> Problem:
    hint = "Leave out the last slash." if request.path.endswith("/") else "Check it, and its id."
    return Problem(404, "unknown_path", f"There is no such path. {hint} See /api/v1/docs.")
