from django.db.models import QuerySet
from django.urls import path, reverse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import (
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    extend_schema_view,
)
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import ChoiceOrNull, NoNextPage, Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, read_query
from agentops.api.resources.agents import KEY_HEADER
from approvals.models import Scope
from tools.base.secrets import masked
from turns.models import Outcome, TurnStatus
from turns.models.schedule import ScheduleRun, ScheduleRunStatus
from turns.triggers.schedules.lookups import Overview, find_schedule, list_schedules, runs_of
from turns.triggers.schedules.steering import pause_schedule, resume_schedule, run_now


class ScheduleRunSerializer(serializers.Serializer[ScheduleRun]):
    id = serializers.IntegerField()
    slot = serializers.DateTimeField(allow_null=True, help_text="Null if a person asked for it.")
    until = serializers.DateTimeField(
        allow_null=True, help_text="The row also stands for any later slot before this time."
    )
    actor = Username(allow_null=True)
    status = serializers.ChoiceField(ScheduleRunStatus.choices)
    code = serializers.CharField(help_text="Why it was skipped, or could not start.")
    detail = serializers.SerializerMethodField(help_text="The same in words.")
    turn = serializers.UUIDField(source="turn_id", allow_null=True)
    turn_status = ChoiceOrNull(TurnStatus, source="turn.status")
    turn_outcome = ChoiceOrNull(Outcome, source="turn.outcome")
    created_at = serializers.DateTimeField()

    def get_detail(self, run: ScheduleRun) -> str:
        return masked(run.cause)


class ScheduleSerializer(serializers.Serializer[Overview]):
    name = serializers.CharField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    agent = serializers.CharField(source="table.agent")
    cron = serializers.CharField(source="table.cron")
    time_zone = serializers.CharField(source="table.time_zone")
    message = serializers.CharField(source="table.message")
    input = serializers.DictField(
        allow_null=True, help_text="With secrets masked. Null if there is no such agent."
    )
    session = serializers.CharField(source="table.session")
    requester = serializers.CharField(source="table.requester")
    callback = serializers.CharField(source="table.callback")
    overlap = serializers.CharField(source="table.overlap", help_text="skip, queue or allow.")
    missed = serializers.CharField(source="table.missed", help_text="latest or skip.")
    is_in_force = serializers.BooleanField(help_text="Whether the workers have these settings.")
    is_overdue = serializers.BooleanField(help_text="A slot is over five minutes late.")
    paused_at = serializers.DateTimeField(source="state.paused_at", allow_null=True)
    paused_by = Username(source="state.paused_by", allow_null=True)
    upcoming = serializers.ListField(child=serializers.DateTimeField(), help_text="The next slots.")
    last_run = ScheduleRunSerializer(allow_null=True)

    def get_url(self, schedule: Overview) -> str:
        return reverse("admin:schedule", args=[schedule.name])


class ScheduleListSerializer(serializers.Serializer[dict[str, object]]):
    results = ScheduleSerializer(many=True)
    next = NoNextPage()


class ScheduleList(Endpoint):
    @extend_schema(
        operation_id="list_schedules",
        summary="List the schedules",
        responses=ScheduleListSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        page: dict[str, object] = {"results": list_schedules(self.user), "next": None}
        return Response(ScheduleListSerializer(page).data)


class ScheduleDetail(Endpoint):
    @extend_schema(
        operation_id="get_schedule", summary="Read a schedule", responses=ScheduleSerializer
    )
    def get(self, request: Request, name: str) -> Response:
        return Response(ScheduleSerializer(find_schedule(name, self.user)).data)


class RunFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(ScheduleRunStatus)


@extend_schema_view(
    get=extend_schema(operation_id="list_schedule_runs", summary="List its runs, newest first")
)
class RunList(ListEndpoint):
    queryset = ScheduleRun.objects.none()
    serializer_class = ScheduleRunSerializer
    filterset_class = RunFilters

    def get_queryset(self) -> QuerySet[ScheduleRun]:
        return runs_of(find_schedule(self.kwargs["name"], self.user).name, self.user)


class RunNow(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="run_schedule",
        summary="Run a schedule now",
        description="It takes the operator and staff roles. You cannot approve that run's steps.",
        parameters=[
            OpenApiParameter(
                KEY_HEADER, location="header", description="Makes the call safe to repeat."
            )
        ],
        request=None,
        responses={
            202: OpenApiResponse(ScheduleRunSerializer, "The new run."),
            200: OpenApiResponse(ScheduleRunSerializer, "The first run that had this key."),
        },
    )
    def post(self, request: Request, name: str) -> Response:
        self.read(Body)
        run, is_new = run_now(name, actor=self.user, key=request.headers.get(KEY_HEADER, ""))
        return Response(ScheduleRunSerializer(run).data, status=202 if is_new else 200)


class PauseSchedule(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="pause_schedule",
        summary="Pause a schedule",
        request=None,
        responses=ScheduleSerializer,
    )
    def post(self, request: Request, name: str) -> Response:
        self.read(Body)
        pause_schedule(name, actor=self.user)
        return Response(ScheduleSerializer(find_schedule(name, self.user)).data)


class ResumeSchedule(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="resume_schedule",
        summary="Resume a schedule from its next slot",
        request=None,
        responses=ScheduleSerializer,
    )
    def post(self, request: Request, name: str) -> Response:
        self.read(Body)
        resume_schedule(name, actor=self.user)
        return Response(ScheduleSerializer(find_schedule(name, self.user)).data)


urlpatterns = [
    path("schedules", ScheduleList.as_view()),
    path("schedules/<str:name>", ScheduleDetail.as_view()),
    path("schedules/<str:name>/runs", RunList.as_view()),
    path("schedules/<str:name>/run", RunNow.as_view()),
    path("schedules/<str:name>/pause", PauseSchedule.as_view()),
    path("schedules/<str:name>/resume", ResumeSchedule.as_view()),
]
