"""Reviewing similar requests together."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage, Username
from agentops.api.parsing import Body, Text, read_query
from agentops.api.resources.approvals import Approval, Grounds
from agentops.presenting.bulk.groups import Group, Likeness, groups_for
from agentops.presenting.bulk.outliers import Mark
from agentops.presenting.bulk.table import Row, Table
from agentops.presenting.paging import page_of
from approvals.models import Scope
from turns.actions.decide_many import MOST_ROWS, Decided, RowResult, Seen, approve_many, reject_many


class BulkGroupSerializer(serializers.Serializer[Group]):
    tool = serializers.CharField(source="likeness.tool")
    tool_version = serializers.CharField(source="likeness.tool_version")
    currency = serializers.CharField(source="likeness.currency")
    count = serializers.IntegerField(source="size")


class BulkGroupsSerializer(serializers.Serializer[Any]):
    results = BulkGroupSerializer(many=True)
    next = NoNextPage()


class BulkMarkSerializer(serializers.Serializer[Mark]):
    code = serializers.CharField()
    detail = serializers.CharField(source="reason")


class BulkRowSerializer(serializers.Serializer[Row]):
    id = serializers.UUIDField(source="request.pk")
    action_hash = serializers.CharField(source="request.action_hash")
    summary = serializers.CharField(source="request.summary")
    amount = serializers.CharField(source="request.amount")
    arguments = serializers.DictField(source="request.arguments")
    facts = serializers.DictField(source="request.facts")
    requester = Username(source="request.requester")
    expires_at = serializers.DateTimeField(source="request.expires_at")
    marks = BulkMarkSerializer(many=True, help_text="Why it stands out from the other rows.")


class BulkTableSerializer(serializers.Serializer[Any]):
    results = BulkRowSerializer(many=True)
    totals = serializers.DictField(child=serializers.CharField(), help_text="By currency.")
    next = serializers.URLField(allow_null=True)


class BulkResultSerializer(serializers.Serializer[RowResult]):
    id = serializers.UUIDField()
    decided = serializers.ChoiceField(Decided.choices)
    code = serializers.CharField(help_text="Of a refusal, as the route for one request gives it.")
    detail = serializers.CharField()


class BulkResultsSerializer(serializers.Serializer[Any]):
    results = BulkResultSerializer(many=True, help_text="One for each request, in order.")


class BulkQuery(Body):
    tool = Text()
    tool_version = Text()
    currency = Text(default="", allow_blank=True)
    page = serializers.IntegerField(default=1, min_value=1, max_value=1_000_000)


class Reviewed(Approval):
    id = serializers.UUIDField()

    def to_internal_value(self, data: Any) -> Seen:
        if not isinstance(data, dict):
            raise serializers.ValidationError({"id": "Give an object with id and action_hash."})
        return Seen(**super().to_internal_value(data))


class BulkApproval(Body):
    requests = Reviewed(many=True, help_text=f"At most {MOST_ROWS}.")


class BulkRejection(BulkApproval, Grounds):
    pass


class Groups(Endpoint):
    @extend_schema(
        operation_id="list_request_groups",
        summary="List the groups of similar requests that wait for you",
        responses=BulkGroupsSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(BulkGroupsSerializer({"results": groups_for(self.user)}).data)


class Rows(Endpoint):
    @extend_schema(
        operation_id="get_request_group",
        summary="Read a page of one group, with its totals and outliers",
        parameters=[
            OpenApiParameter("tool", required=True),
            OpenApiParameter("tool_version", required=True),
            OpenApiParameter("currency"),
            OpenApiParameter("page", int),
        ],
        responses=BulkTableSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = read_query(request, BulkQuery().fields, may_be_empty=["currency"])
        query = BulkQuery(data=asked)
        query.is_valid(raise_exception=True)
        likeness = Likeness(*map(query.validated_data.get, ("tool", "tool_version", "currency")))
        page = page_of(likeness.requests(self.user), request._request)
        table = Table.of(page.rows, self.user)
        totals = {currency: f"{total:f}" for currency, total in table.totals}
        link = replace_query_param(request.build_absolute_uri(), "page", page.number + 1)
        found = {"results": table.rows, "totals": totals, "next": link if page.has_next else None}
        return Response(BulkTableSerializer(found).data)


class ApproveMany(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="approve_requests",
        summary="Approve several exact actions, each on its own",
        description="The status is 200 even if some are refused. Sending it again is harmless.",
        request=BulkApproval,
        responses=BulkResultsSerializer,
    )
    def post(self, request: Request) -> Response:
        results = approve_many(self.read(BulkApproval)["requests"], reviewer=self.user)
        return Response(BulkResultsSerializer({"results": results}).data)


class RejectMany(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="reject_requests",
        summary="Reject several actions, each on its own",
        description="The status is 200 even if some are refused. Sending it again is harmless.",
        request=BulkRejection,
        responses=BulkResultsSerializer,
    )
    def post(self, request: Request) -> Response:
        body = self.read(BulkRejection)
        stop = body["then"] == "stop"
        results = reject_many(
            body["requests"], reviewer=self.user, reason=body["reason"], stop=stop
        )
        return Response(BulkResultsSerializer({"results": results}).data)


urlpatterns = [
    path("approvals/bulk", Groups.as_view()),
    path("approvals/bulk/rows", Rows.as_view()),
    path("approvals/bulk/approve", ApproveMany.as_view()),
    path("approvals/bulk/reject", RejectMany.as_view()),
]
