"""Pages that start after the last row seen, so that new rows cause no repeat and no gap."""

from typing import TYPE_CHECKING, Any

from django.core import signing
from django.db.models import Q, QuerySet
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from tools.base.errors import Invalid

if TYPE_CHECKING:  # That module imports this one, through the settings.
    from rest_framework.views import APIView

LARGEST_SEQ = 2**31 - 1


def whole_number(name: str, text: str, *, least: int, most: int) -> int:
    if text.isascii() and text.isdigit() and len(text) < 20 and least <= int(text) <= most:
        return int(text)
    raise Invalid.field(name, f"Use a whole number from {least} to {most}.")


class CursorPages(BasePagination):
    """Follows the queryset's own `order_by`, whose last field must be unique.

    DRF's cursor falls back on offsets when rows tie, and those shift as rows leave a filter.
    """

    parameter = "cursor"
    parameter_schema: dict[str, Any] = {"type": "string"}
    parameter_help = "Where to go on from. Follow `next`, which has it."
    default_limit, largest_limit = 100, 200

    def paginate_queryset(  # type: ignore[override]
        self, queryset: QuerySet[Any], request: Request, view: "APIView | None" = None
    ) -> list[Any]:
        self.order = [str(field) for field in queryset.query.order_by]
        self.signer = signing.Signer(salt=f"{__name__}:{queryset.model._meta.label}")
        asked = request.query_params.get("limit", str(self.default_limit))
        limit = whole_number("limit", asked, least=1, most=self.largest_limit)
        if (cursor := request.query_params.get(self.parameter)) is not None:
            queryset = queryset.filter(self.beyond(cursor))
        rows = list(queryset[: limit + 1])
        self.next = None
        if len(rows) > limit:
            cursor = self.cursor_at(rows[limit - 1])
            self.next = replace_query_param(request.build_absolute_uri(), self.parameter, cursor)
        return rows[:limit]

    def cursor_at(self, row: Any) -> str:
        return self.signer.sign_object([str(getattr(row, each.lstrip("-"))) for each in self.order])

    def beyond(self, cursor: str) -> Q:
        try:
            values = self.signer.unsign_object(cursor)
        except signing.BadSignature:
            raise Invalid.field("cursor", "This list gave no such cursor. Follow `next`.") from None
        later, tied = Q(), Q()
        for field, value in zip(self.order, values, strict=True):
            name, comparison = field.lstrip("-"), "lt" if field.startswith("-") else "gt"
            later |= tied & Q(**{f"{name}__{comparison}": value})
            tied &= Q(**{name: value})
        return later

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        properties = {"results": schema, "next": link}
        return {"type": "object", "required": list(properties), "properties": properties}

    def get_schema_operation_parameters(self, view: "APIView") -> list[dict[str, Any]]:
        limit = {"minimum": 1, "maximum": self.largest_limit, "default": self.default_limit}
        parameters = [
            (self.parameter, self.parameter_help, self.parameter_schema),
            ("limit", "The most rows on a page.", {"type": "integer", **limit}),
        ]
        return [
            {"name": name, "in": "query", "description": description, "schema": schema}
            for name, description, schema in parameters
        ]


class EventPages(CursorPages):
    """An event's cursor is its `seq`, as on the socket."""

    parameter = "after"
    parameter_schema = {"type": "integer", "minimum": 0}
    parameter_help = "Only events whose `seq` is greater."
    default_limit, largest_limit = 500, 1000

    def cursor_at(self, row: Any) -> str:
        return str(row.seq)

    def beyond(self, cursor: str) -> Q:
        return Q(seq__gt=whole_number("after", cursor, least=0, most=LARGEST_SEQ))
