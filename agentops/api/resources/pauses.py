from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet
from django_filters.rest_framework import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Text
from agentops.presenting.reach import Reach
from approvals.models import Role, Scope
from approvals.people.accounts import require_role
from turns.actions.pause import pause, resume, visible_pauses
from turns.engine.holds.pauses import PREFIX
from turns.models import Pause, PauseScope


class PauseSerializer(serializers.Serializer[Pause]):
    id = serializers.UUIDField()
    scope = serializers.ChoiceField(PauseScope.choices)
    name = serializers.CharField(help_text="Of the tool or agent.")
    reason = serializers.CharField()
    held_turns = serializers.SerializerMethodField()
    paused_by = Username()
    created_at = serializers.DateTimeField()
    resumed_by = Username(allow_null=True)
    resumed_at = serializers.DateTimeField(allow_null=True, help_text="Null while it is in force.")

    @cached_property
    def held(self) -> dict[str, int]:
        return Reach(self.context["request"].user).held

    def get_held_turns(self, pause: Pause) -> int:
        return self.held.get(f"{PREFIX}{pause.pk}", 0)


class PauseFilters(FilterSet):  # type: ignore[misc]
    status = ChoiceFilter(
        choices=[("in_force", "In force"), ("resumed", "Resumed")],
        method="with_status",
        error_messages={"invalid_choice": "Use in_force or resumed."},
    )
    scope = choice_filter(PauseScope)

    def with_status(self, pauses: QuerySet[Pause], name: str, status: str) -> QuerySet[Pause]:
        return pauses.filter(resumed_at__isnull=status == "in_force")


class Pausing(Body):
    scope = serializers.ChoiceField(
        PauseScope.choices,
        error_messages={"invalid_choice": f"Use one of {', '.join(PauseScope.values)}."},
    )
    name = Text(default="", allow_blank=True, help_text="Of the tool or agent.")
    reason = Text(default="", allow_blank=True, help_text="Everyone in the console sees it.")


@extend_schema_view(
    get=extend_schema(operation_id="list_pauses", summary="List the pauses, newest first")
)
class PauseList(ListEndpoint):
    post_scope = Scope.OPERATE

    queryset = Pause.objects.none()
    serializer_class = PauseSerializer
    filterset_class = PauseFilters

    def get_queryset(self) -> QuerySet[Pause]:
        require_role(self.user, Role.OPERATOR, to="see pauses")
        pauses = visible_pauses(self.user).select_related("paused_by", "resumed_by")
        return pauses.order_by("-created_at", "-id")

    @extend_schema(
        operation_id="add_pause",
        summary="Pause all writes, a tool or an agent",
        description="A call that has started runs to its end. Pausing what is already paused "
        "answers with that pause.",
        request=Pausing,
        responses={200: PauseSerializer},
    )
    def post(self, request: Request) -> Response:
        paused = pause(actor=self.user, **self.read(Pausing))
        return Response(PauseSerializer(paused, context={"request": request}).data)


class Resume(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="resume_pause", summary="End a pause", request=None, responses=PauseSerializer
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        resumed = resume(id, actor=self.user)
        return Response(PauseSerializer(resumed, context={"request": request}).data)
