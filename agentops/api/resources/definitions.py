from typing import Any

from django.db.models import Max, QuerySet
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_within
from agentops.api.fields import Username
from agentops.api.paging import LARGEST_SEQ, whole_number
from agentops.api.parsing import Body, Text, Whole, read_query
from agentops.api.resources import trials
from agentops.api.resources.turns import Reason
from agentops.presenting.agents.differences import Comparison, Difference, Line, compare
from agentops.presenting.agents.downloads import agent_file
from approvals.models import Scope
from turns.actions import design
from turns.actions.blueprint import Blueprint
from turns.models import Agent, AgentKind, AgentVersion


class ManagedAgentSerializer(serializers.Serializer[Agent]):
    name = serializers.CharField()
    team = serializers.CharField(allow_null=True)
    file = serializers.CharField(source="source", help_text="If it has one, it is read-only here.")
    is_retired = serializers.SerializerMethodField()
    version = serializers.IntegerField(source="latest", help_text="Its latest.")

    def get_is_retired(self, agent: Agent) -> bool:
        return agent.current_version_id is None


class AgentVersionSerializer(serializers.Serializer[AgentVersion]):
    agent = serializers.CharField(source="agent.name")
    version = serializers.IntegerField(source="number")
    is_in_use = serializers.SerializerMethodField()
    kind = serializers.ChoiceField(AgentKind.choices)
    author = Username(allow_null=True, help_text="Null: it came from a file.")
    note = serializers.CharField()
    based_on = serializers.IntegerField(help_text="The version that it was made from, or 0.")
    created_at = serializers.DateTimeField()
    definition = serializers.SerializerMethodField(help_text="Null for a playbook.")

    def get_is_in_use(self, version: AgentVersion) -> bool:
        return version.agent.current_version_id == version.pk

    def get_definition(self, version: AgentVersion) -> dict[str, Any] | None:
        return Blueprint.of(version).written if version.kind == AgentKind.MODEL else None


class ChangedSettingSerializer(serializers.Serializer[Difference]):
    name = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()


class PromptLineSerializer(serializers.Serializer[Line]):
    kind = serializers.CharField(help_text="`same`, `removed` or `added`.")
    before = serializers.IntegerField(allow_null=True, help_text="Its number in the old prompt.")
    after = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()


class AgentDiffSerializer(serializers.Serializer[Comparison]):
    settings = ChangedSettingSerializer(many=True)
    prompt = serializers.ListField(child=PromptLineSerializer(many=True))
    output_schema = serializers.ListField(child=PromptLineSerializer(many=True))


class AgentRollback(Body):
    to = Whole(help_text="The version to publish again.")
    seen_version = Whole(help_text="The latest `version` that you read.")
    note = Text(default="", allow_blank=True)


def _agents(endpoint: Endpoint) -> QuerySet[Agent]:
    agents = design.overseen_agents(endpoint.user)
    return agents.annotate(latest=Max("versions__number")).order_by("name")


def _numbers(request: Request, *names: str) -> list[int | None]:
    asked = read_query(request, names)
    return [
        whole_number(name, asked[name], least=1, most=LARGEST_SEQ) if name in asked else None
        for name in names
    ]


def _saved(saved: design.Saved) -> Response:
    return Response(AgentVersionSerializer(saved.version).data, status=201 if saved.is_new else 200)


@extend_schema_view(
    get=extend_schema(operation_id="list_definitions", summary="List agents, retired ones too")
)
class DefinitionList(ListEndpoint):
    serializer_class = ManagedAgentSerializer
    queryset = Agent.objects.none()  # Tells the schema the model, as it has no user to ask for.

    def get_queryset(self) -> QuerySet[Agent]:
        return _agents(self)


class DefinitionDetail(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="get_definition",
        summary="Read a version of an agent, by default its latest",
        parameters=[OpenApiParameter("version", int)],
        responses=AgentVersionSerializer,
    )
    def get(self, request: Request, agent: str) -> Response:
        found = design.find_agent(agent, self.user)
        version = design.find_version(found, *_numbers(request, "version"))
        return Response(AgentVersionSerializer(version).data)

    @extend_schema(
        operation_id="save_definition",
        summary="Make an agent, or publish a new version of it",
        description="200 means that nothing had changed, so no version was made.",
        request=trials.NewDefinition,
        responses={201: AgentVersionSerializer, 200: AgentVersionSerializer},
    )
    def post(self, request: Request, agent: str) -> Response:
        design.require_admin(self.user)
        body = self.read(trials.NewDefinition)
        with faults_within("definition", but={"name", "note"}):
            blueprint = Blueprint.read(body.pop("definition"))
            return _saved(design.save_agent(agent, blueprint, actor=self.user, **body))


@extend_schema_view(
    get=extend_schema(operation_id="list_agent_versions", summary="List an agent's versions")
)
class VersionList(ListEndpoint):
    serializer_class = AgentVersionSerializer
    queryset = AgentVersion.objects.none()

    def get_queryset(self) -> QuerySet[AgentVersion]:
        return design.find_agent(self.kwargs["agent"], self.user).history.select_related("author")


class Diff(Endpoint):
    @extend_schema(
        operation_id="diff_definition",
        summary="Compare two versions, by default the latest two",
        parameters=[OpenApiParameter("from", int), OpenApiParameter("to", int)],
        responses=AgentDiffSerializer,
    )
    def get(self, request: Request, agent: str) -> Response:
        found = design.find_agent(agent, self.user)
        versions = design.find_pair(found, *_numbers(request, "from", "to"))
        return Response(AgentDiffSerializer(compare(*versions)).data)


class Export(Endpoint):
    @extend_schema(
        operation_id="export_definition",
        summary="Download a version as an agent file",
        parameters=[OpenApiParameter("version", int)],
        responses={(200, "text/markdown"): OpenApiTypes.STR},
    )
    def get(self, request: Request, agent: str) -> HttpResponse:
        found = design.find_agent(agent, self.user)
        return agent_file(design.find_version(found, *_numbers(request, "version")))


class RollBack(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="roll_back_definition",
        summary="Publish an old version again",
        request=AgentRollback,
        responses={201: AgentVersionSerializer, 200: AgentVersionSerializer},
    )
    def post(self, request: Request, agent: str) -> Response:
        return _saved(design.roll_back(agent, actor=self.user, **self.read(AgentRollback)))


class Retire(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="retire_agent",
        summary="Retire an agent",
        request=Reason,
        responses=ManagedAgentSerializer,
    )
    def post(self, request: Request, agent: str) -> Response:
        retired = design.retire(agent, actor=self.user, **self.read(Reason))
        return Response(ManagedAgentSerializer(_agents(self).get(pk=retired.pk)).data)


class Restore(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="restore_agent",
        summary="Restore a retired agent",
        request=Reason,
        responses=ManagedAgentSerializer,
    )
    def post(self, request: Request, agent: str) -> Response:
        restored = design.restore(agent, actor=self.user, **self.read(Reason))
        return Response(ManagedAgentSerializer(_agents(self).get(pk=restored.pk)).data)


urlpatterns = [
    path("definitions", DefinitionList.as_view()),
    path("definitions/<str:agent>", DefinitionDetail.as_view()),
    path("definitions/<str:agent>/versions", VersionList.as_view()),
    path("definitions/<str:agent>/diff", Diff.as_view()),
    path("definitions/<str:agent>/export", Export.as_view()),
    path("definitions/<str:agent>/rollback", RollBack.as_view()),
    path("definitions/<str:agent>/retire", Retire.as_view()),
    path("definitions/<str:agent>/restore", Restore.as_view()),
    path("definitions/<str:agent>/trials", trials.Start.as_view()),
    path("trials/<uuid:id>", trials.TrialDetail.as_view(), name="trial"),
]
