from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agentops.api.endpoints import Endpoint
from agentops.api.paging import CursorPages, whole_number
from agentops.api.parsing import read_query
from agentops.api.resources.why import Why
from agentops.presenting.audit import downloads
from agentops.presenting.audit.entries import Entry, entries_of
from agentops.presenting.audit.filters import AuditFilters
from agentops.presenting.downloads import CSV, JSON_LINES
from turns.audit.exporting import public_keys
from turns.audit.search import Cursor, Search, find

FILTERS = {
    "person": "A username: who acted, or for whom.",
    "tool": "A tool's exact name.",
    "target": "Part of a call's target, arguments, facts or result, or of a trail entry's subject.",
    "turn": "A turn's id or reference.",
    "type": "A type of event or of trail entry.",
    "since": "From this time on, as in 2030-01-31T09:00:00Z.",
    "until": "Before this time.",
}
PAGING = {"cursor": CursorPages.parameter_help, "limit": "The most rows on a page, up to 200."}


class AuditEntrySerializer(serializers.Serializer[Entry]):
    at = serializers.DateTimeField()
    chain = serializers.CharField(help_text="A turn's id, or `trail`.")
    seq = serializers.IntegerField()
    type = serializers.CharField()
    actor = serializers.CharField(allow_null=True, help_text="Null for the system.")
    sentence = serializers.CharField(help_text="For people. Its wording may change.")
    tool = serializers.CharField()
    target = serializers.CharField()
    item = serializers.UUIDField(allow_null=True, help_text="The tool call that it is about.")
    note = serializers.CharField()
    data = serializers.DictField()  # type: ignore[assignment]
    hash = serializers.CharField()


class AuditPageSerializer(serializers.Serializer[Any]):
    results = AuditEntrySerializer(many=True)
    next = serializers.URLField(allow_null=True)


class PublicKeysSerializer(serializers.Serializer[Any]):
    keys = serializers.ListField(child=serializers.CharField(), help_text="Newest first.")


def _parameters(described: dict[str, str]) -> list[OpenApiParameter]:
    return [OpenApiParameter(name, str, description=text) for name, text in described.items()]


def _search(request: Request, *others: str) -> Search:
    read_query(request, [*FILTERS, *others])
    return AuditFilters(request.query_params).search()


class AuditSearch(Endpoint):
    @extend_schema(
        operation_id="search_audit",
        summary="Search turn events and the trail, newest first",
        parameters=_parameters(FILTERS | PAGING),
        responses=AuditPageSerializer,
    )
    def get(self, request: Request) -> Response:
        search, asked = _search(request, *PAGING), request.query_params
        wanted = asked.get("limit", str(CursorPages.default_limit))
        limit = whole_number("limit", wanted, least=1, most=CursorPages.largest_limit)
        rows, cursor = find(search, self.user, Cursor.read(asked.get("cursor", "")), limit)
        link = cursor and replace_query_param(request.build_absolute_uri(), "cursor", str(cursor))
        return Response(AuditPageSerializer({"results": entries_of(rows), "next": link}).data)


class AuditCsv(Endpoint):
    @extend_schema(
        operation_id="get_audit_csv",
        summary="Download all that a search finds, as CSV",
        parameters=_parameters(FILTERS),
        responses={(200, CSV): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return downloads.spreadsheet(request, self.user, _search(request))


class Heads(Endpoint):
    @extend_schema(
        operation_id="get_audit_heads",
        summary="Download the signed head of every chain",
        responses={(200, JSON_LINES): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return downloads.heads(request, self.user)


class Bundle(Endpoint):
    @extend_schema(
        operation_id="get_bundle",
        summary="Download a turn's signed audit bundle",
        responses={(200, JSON_LINES): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        return downloads.bundle(request, self.user, id)


class PublicKeys(Endpoint):
    @extend_schema(
        operation_id="get_audit_keys",
        summary="Read the public keys that check the audit record",
        responses=PublicKeysSerializer,
    )
    def get(self, request: Request) -> Response:
        return Response({"keys": public_keys(actor=self.user)})


urlpatterns = [
    path("audit", AuditSearch.as_view()),
    path("audit/csv", AuditCsv.as_view()),
    path("audit/heads", Heads.as_view()),
    path("audit/keys", PublicKeys.as_view()),
    path("turns/<uuid:id>/bundle", Bundle.as_view()),
    path("items/<uuid:id>/why", Why.as_view()),
]
