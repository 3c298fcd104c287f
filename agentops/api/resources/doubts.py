"""Writes whose outcome is unknown."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse
from django_filters.rest_framework import CharFilter, ChoiceFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import StoredJson
from agentops.api.parsing import Body, Text, Value, Whole
from agentops.api.resources.items import ItemSerializer
from approvals.models import Scope
from turns.actions.resolve import COMMITTED, NOT_COMMITTED, doubts, find_item, look_again, resolve
from turns.engine.doubt.evidence import last_finding, with_evidence
from turns.models import AgentEvent, AgentPlanItem, ItemStatus, UnknownAttempt


class UnknownAttemptSerializer(serializers.Serializer[UnknownAttempt]):
    number = serializers.IntegerField()
    worker = serializers.CharField()
    error = serializers.CharField(help_text="Why its outcome is unknown.")
    started_at = serializers.DateTimeField()
    timeout_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True, help_text="Null while it may still run.")
    has_late_result = serializers.BooleanField(source="late_result_text")
    late_result = StoredJson(source="late_result_text", help_text="What it returned too late.")
    late_error = serializers.CharField(help_text="What it raised, or a flaw in its result.")


class FindingSerializer(serializers.Serializer[AgentEvent]):
    at = serializers.DateTimeField()
    note = serializers.CharField(help_text="Why the doubt remained.")


class DoubtSerializer(ItemSerializer):
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    agent = serializers.CharField(source="turn.version.agent.name")
    doubted_at = serializers.DateTimeField(source="doubted_since", allow_null=True)
    unknown_attempts = UnknownAttemptSerializer(many=True)
    last_finding = serializers.SerializerMethodField()

    def get_url(self, item: AgentPlanItem) -> str:
        return reverse("admin:doubt", args=[item.pk])

    @extend_schema_field(FindingSerializer(allow_null=True))
    def get_last_finding(self, item: AgentPlanItem) -> Any:
        finding = last_finding(item)
        return FindingSerializer(finding).data if finding else None


class DoubtFilters(FilterSet):  # type: ignore[misc]
    status = ChoiceFilter(
        choices=[(ItemStatus.IN_DOUBT.value, ItemStatus.IN_DOUBT.label)],
        required=True,
        error_messages=dict.fromkeys(["required", "invalid_choice"], "Use in_doubt."),
    )
    tool = CharFilter()
    turn = UUIDFilter("turn_id")


class Resolution(Body):
    outcome = serializers.ChoiceField(
        [COMMITTED, NOT_COMMITTED],
        error_messages={"invalid_choice": f"Use {COMMITTED} or {NOT_COMMITTED}."},
    )
    note = Text(allow_blank=True, help_text="How you know. It goes on the timeline.")
    result = Value(required=False, help_text="What the tool would have returned, if you know.")
    seen_attempts = Whole(
        required=False, help_text="The item's `attempts`. If it has more by now, the answer is 409."
    )


@extend_schema_view(
    get=extend_schema(
        operation_id="list_items", summary="List the writes whose outcome is unknown, oldest first"
    )
)
class DoubtList(ListEndpoint):
    queryset = AgentPlanItem.objects.none()
    serializer_class = DoubtSerializer
    filterset_class = DoubtFilters

    def get_queryset(self) -> QuerySet[AgentPlanItem]:
        return with_evidence(doubts(self.user)).order_by("started_at", "id")


class DoubtDetail(Endpoint):
    @extend_schema(
        operation_id="get_item",
        summary="Read an item, with the evidence of its unknown attempts",
        responses=DoubtSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return _with_evidence(find_item(id, self.user))


class Resolve(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="resolve_item",
        summary="Record what really happened",
        description="`not_committed` voids the grant. The item goes through the gate again, with "
        "the same idempotency key.",
        request=Resolution,
        responses=DoubtSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        return _with_evidence(resolve(id, actor=self.user, **self.read(Resolution)))


class Look(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="look_at_item_again",
        summary="Ask the tool's reconcile hook again",
        description="It never sends the write again. The item's `status` says whether it helped.",
        request=None,
        responses=DoubtSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return _with_evidence(look_again(id, actor=self.user))


def _with_evidence(item: AgentPlanItem) -> Response:
    return Response(
        DoubtSerializer(with_evidence(AgentPlanItem.objects.all()).get(pk=item.pk)).data
    )
