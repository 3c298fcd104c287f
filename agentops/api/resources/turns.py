from collections.abc import Collection
from functools import cached_property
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
from agentops.api.fields import ChoiceOrNull, Cost, Dollars, Username
from agentops.api.filtering import choice_filter, time_filter
from agentops.api.parsing import Body, Text
from agentops.api.resources.items import ItemSerializer
from agentops.telemetry.traces.ids import shown_trace_id
from approvals.models import Scope, User
from turns.actions.assign import assign
from turns.actions.cancel import cancel
from turns.actions.lookups import find_turn
from turns.actions.retry import retry
from turns.models import AgentTurn, Artifact, ArtifactRole, Outcome, TurnStatus, Wait
from turns.models.turn import TurnQuerySet
from turns.reports.kin import Kin, Spending, kin_of
from turns.reports.search import KINDS, search


class TurnLimitsSerializer(serializers.Serializer[AgentTurn]):
    deadline = serializers.DateTimeField()
    steps = serializers.IntegerField(source="step_limit")
    tokens = serializers.IntegerField(source="token_limit")
    cost = Dollars(source="cost_limit")


class FamilySerializer(serializers.Serializer[Spending]):
    tasks = serializers.IntegerField()
    tokens = serializers.IntegerField()
    cost = Cost()


def seen_by(viewer: User, turns: Collection[AgentTurn]) -> dict[str, Any]:
    """The context in which to present these turns. Without it, no parent and no root is named."""
    return {"viewer": viewer, "kin": kin_of(turns, viewer)}


class TurnSerializer(serializers.Serializer[AgentTurn]):
    id = serializers.UUIDField()
    reference = serializers.CharField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    agent = serializers.CharField(source="version.agent.name")
    agent_version = serializers.IntegerField(source="version.number")
    session = serializers.CharField(source="session.key", help_text="Its session's key.")
    session_id = serializers.UUIDField(help_text="For the routes under `sessions`.")
    is_task = serializers.SerializerMethodField()
    is_replay = serializers.BooleanField()
    parent = serializers.SerializerMethodField(  # type: ignore[assignment]
        help_text="Of a task, if you may see that turn."
    )
    root = serializers.SerializerMethodField(  # type: ignore[assignment]
        help_text="Its farthest parent, if you may see that."
    )
    requester = Username()
    owner = Username(help_text="Who answers for it.")
    message = serializers.CharField()
    input = serializers.DictField()
    status = serializers.ChoiceField(TurnStatus.choices)
    waiting_for = ChoiceOrNull(Wait)
    wake_at = serializers.DateTimeField(allow_null=True, help_text="When it goes on by itself.")
    due_on_host = serializers.SerializerMethodField(
        help_text="While it is `planned`: the host that its local workspace pins it to."
    )
    outcome = ChoiceOrNull(Outcome)
    output_text = serializers.CharField()
    error = serializers.CharField()
    error_code = serializers.CharField()
    error_source = serializers.CharField(help_text="`tool:NAME`, `provider:NAME` or `agent:NAME`.")
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = Cost()
    family = serializers.SerializerMethodField(
        help_text="The totals of its root and all tasks, which `limits` bound. Null if you may not "
        "see the root."
    )
    limits = TurnLimitsSerializer(source="*")
    last_seq = serializers.IntegerField(help_text="The `seq` of its latest event.")
    trace_id = serializers.SerializerMethodField(help_text="Null unless tracing is on.")
    created_at = serializers.DateTimeField()
    started_at = serializers.DateTimeField(allow_null=True)
    updated_at = serializers.DateTimeField()
    cancel_requested_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, turn: AgentTurn) -> str:
        return reverse("admin:turn", args=[turn.pk])

    def get_due_on_host(self, turn: AgentTurn) -> str | None:
        return turn.host if turn.due_at and turn.host else None

    def get_trace_id(self, turn: AgentTurn) -> str | None:
        return shown_trace_id(turn)

    def get_is_task(self, turn: AgentTurn) -> bool:
        return turn.parent_id is not None

    def get_parent(self, turn: AgentTurn) -> UUID | None:
        return parent.pk if (parent := self._kin(turn).parent) else None

    def get_root(self, turn: AgentTurn) -> UUID | None:
        return root.pk if (root := self._kin(turn).root) else None

    @extend_schema_field(FamilySerializer(allow_null=True))
    def get_family(self, turn: AgentTurn) -> dict[str, Any] | None:
        return FamilySerializer(family).data if (family := self._kin(turn).family) else None

    def _kin(self, turn: AgentTurn) -> Kin:
        if turn.pk not in self._known:
            self._known.update(kin_of([turn], self.context.get("viewer")))
        return self._known[turn.pk]

    @cached_property
    def _known(self) -> dict[UUID, Kin]:
        return dict(self.context.get("kin", {}))


class TurnFileSerializer(serializers.Serializer[Artifact]):
    name = serializers.CharField()
    media_type = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    artifact_url = serializers.SerializerMethodField(help_text="The path of its content.")

    def get_artifact_url(self, artifact: Artifact) -> str:
        return reverse("api:artifact", args=[artifact.pk])


class TurnDetailSerializer(TurnSerializer):
    items = ItemSerializer(many=True)
    files = serializers.SerializerMethodField(help_text="Attached or made, and still kept.")

    @extend_schema_field(TurnFileSerializer(many=True))
    def get_files(self, turn: AgentTurn) -> Any:
        kept = turn.artifacts.filter(role=ArtifactRole.FILE, expired_at=None)
        return [TurnFileSerializer(f).data for f in kept.defer("content").order_by("created_at")]


def in_detail(turn: AgentTurn, viewer: User) -> dict[str, Any]:
    return TurnDetailSerializer(turn, context=seen_by(viewer, [turn])).data


class TurnFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(TurnStatus)
    outcome = choice_filter(Outcome)
    agent = CharFilter("version__agent__name")
    session = CharFilter("session__key", strip=False)
    requester = CharFilter("requester__username")
    owner = CharFilter("owner__username")
    parent = UUIDFilter(method="below", help_text="The tasks that this turn started.")
    root = UUIDFilter(method="below", help_text="The tasks of this request, at any depth.")
    kind = ChoiceFilter(
        method="of_kind",
        choices=[(name, name) for name in KINDS],
        error_messages={"invalid_choice": f"Use one of {', '.join(KINDS)}."},
        help_text="`real` is requests and tasks.",
    )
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

    def of_kind(self, turns: TurnQuerySet, name: str, kind: str) -> TurnQuerySet:
        return turns.filter(KINDS[kind])

    def below(self, turns: TurnQuerySet, name: str, key: UUID) -> TurnQuerySet:
        """A turn that the caller may not see has no tasks, or the filter would give it away."""
        above = AgentTurn.objects.visible_to(self.request.user).filter(pk=key)
        return turns.filter(**{name: key}) if above.exists() else turns.none()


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

    def list(self, request: Request) -> Response:
        page: Any = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        rows = TurnSerializer(page, many=True, context=seen_by(self.user, page))
        return self.get_paginated_response(rows.data)


class TurnDetail(Endpoint):
    @extend_schema(
        operation_id="get_turn",
        summary="Read a turn, with its steps",
        responses=TurnDetailSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(in_detail(find_turn(id, self.user), self.user))


class Cancel(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="cancel_turn",
        summary="Cancel a turn",
        description="If a step has started, the turn ends once that step's outcome is recorded.",
        request=Reason,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = cancel(id, actor=self.user, reason=self.read(Reason)["reason"])
        return Response(in_detail(turn, self.user))


class Retry(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="retry_turn",
        summary="Retry a turn from the step that failed",
        request=Reason,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = retry(id, actor=self.user, reason=self.read(Reason)["reason"])
        return Response(in_detail(turn, self.user))


class Reassign(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="reassign_turn",
        summary="Change who answers for a turn",
        request=NewOwner,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = assign(id, actor=self.user, owner=self.read(NewOwner)["owner"])
        return Response(in_detail(turn, self.user))
