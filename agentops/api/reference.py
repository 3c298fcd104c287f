"""The schema and its browsable page. They hold no data, so they need no token."""

import threading
from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint

# Swagger UI's style sheet carries its icons as data: URLs.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

_generating = threading.Lock()  # The generator keeps its state on the views' classes.


@cache
def openapi() -> Any:
    with _generating:
        return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class PublicEndpoint(Endpoint):
    authentication_classes = ()
    permission_classes = ()


@extend_schema(exclude=True)
class Schema(PublicEndpoint):
    def get(self, request: Request) -> Response:
        return Response(openapi())


@extend_schema(exclude=True)
class Docs(PublicEndpoint):
    def get(self, request: Request) -> HttpResponse:
        page = render(None, "api/docs.html")
        page["Content-Security-Policy"] = POLICY
        return page
