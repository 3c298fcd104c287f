from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import ChoiceOrNull, Cost, Dollars, Username
from agentops.api.filtering import choice_filter, time_filter
from agentops.api.parsing import Body, Text
from agentops.api.resources.items import ItemSerializer
from approvals.models import Scope
from turns.actions.assign import assign
from turns.actions.cancel import cancel
from turns.actions.lookups import find_turn
from turns.actions.retry import retry
from turns.models import AgentTurn, Outcome, TurnStatus, Wait
from turns.models.turn import TurnQuerySet
from turns.reports.search import search


class TurnLimitsSerializer(serializers.Serializer[AgentTurn]):
    deadline = serializers.DateTimeField()
    steps = serializers.IntegerField(source="step_limit")
    tokens = serializers.IntegerField(source="token_limit")
    cost = Dollars(source="cost_limit")


class TurnSerializer(serializers.Serializer[AgentTurn]):
    id = serializers.UUIDField()
    reference = serializers.CharField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    agent = serializers.CharField(source="version.agent.name")
    agent_version = serializers.IntegerField(source="version.number")
    session = serializers.CharField(source="session.key")
    requester = Username()
    owner = Username(help_text="Who answers for it.")
    message = serializers.CharField()
    input = serializers.DictField()
    status = serializers.ChoiceField(TurnStatus.choices)
    waiting_for = ChoiceOrNull(Wait)
    wake_at = serializers.DateTimeField(allow_null=True, help_text="When it goes on by itself.")
    outcome = ChoiceOrNull(Outcome)
    output_text = serializers.CharField()
    error = serializers.CharField()
    error_code = serializers.CharField()
    error_source = serializers.CharField(help_text="`tool:NAME`, `provider:NAME` or `agent:NAME`.")
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = Cost()
    limits = TurnLimitsSerializer(source="*")
    last_seq = serializers.IntegerField(help_text="The `seq` of its latest event.")
    created_at = serializers.DateTimeField()
    started_at = serializers.DateTimeField(allow_null=True)
    updated_at = serializers.DateTimeField()
    cancel_requested_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, turn: AgentTurn) -> str:
        return reverse("admin:turn", args=[turn.pk])


class TurnDetailSerializer(TurnSerializer):
    items = ItemSerializer(many=True)


class TurnFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(TurnStatus)
    outcome = choice_filter(Outcome)
    agent = CharFilter("version__agent__name")
    session = CharFilter("session__key", strip=False)
    requester = CharFilter("requester__username")
    owner = CharFilter("owner__username")
    waiting_for = choice_filter(Wait)
    error_code = CharFilter()
    error_source = CharFilter()
    created_after = time_filter("created_at", "gt")
    created_before = time_filter("created_at", "lt")
    q = CharFilter(
        method="matching",
        max_length=255,
        help_text="Any id or key, a username, or text from a message, an input or arguments.",
    )

    def matching(self, turns: TurnQuerySet, name: str, words: str) -> TurnQuerySet:
        return search(turns, words)


class NewOwner(Body):
    owner = Text(help_text="A username.")


class Reason(Body):
    reason = Text(default="", allow_blank=True)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_turns", summary="List the turns that you may see, newest first"
    )
)
class TurnList(ListEndpoint):
    queryset = AgentTurn.objects.none()
    serializer_class = TurnSerializer
    filterset_class = TurnFilters

    def get_queryset(self) -> QuerySet[AgentTurn]:
        turns = AgentTurn.objects.visible_to(self.user).order_by("-created_at", "-id")
        return turns.select_related("session", "version__agent", "requester", "owner")


class TurnDetail(Endpoint):
    @extend_schema(
        operation_id="get_turn",
        summary="Read a turn, with its steps",
        responses=TurnDetailSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(TurnDetailSerializer(find_turn(id, self.user)).data)


class Cancel(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="cancel",
        summary="Cancel a turn",
        description="If a step has started, the turn ends once that step's outcome is recorded.",
        request=Reason,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = cancel(id, actor=self.user, reason=self.read(Reason)["reason"])
        return Response(TurnDetailSerializer(turn).data)


class Retry(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="retry",
        summary="Retry a turn from the step that failed",
        request=Reason,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = retry(id, actor=self.user, reason=self.read(Reason)["reason"])
        return Response(TurnDetailSerializer(turn).data)


class Assign(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="assign",
        summary="Change who answers for a turn",
        request=NewOwner,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = assign(id, actor=self.user, owner=self.read(NewOwner)["owner"])
        return Response(TurnDetailSerializer(turn).data)
