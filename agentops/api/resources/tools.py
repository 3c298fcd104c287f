from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage
from agentops.api.parsing import read_query
from agentops.presenting.tools.catalogue import (
    FILTERS,
    AppliedRule,
    Entry,
    catalogue,
    find_entry,
    recent_failures,
    rules_on,
    servers,
)
from tools.base.errors import Invalid
from tools.base.secrets import masked
from tools.declaration.modes import Flow, Mode
from tools.declaration.rate import Rate
from tools.declaration.retry import Retry
from tools.declaration.sources import SourceState
from turns.models import AgentPlanItem, ItemStatus


class ToolSerializer(serializers.Serializer[Entry]):
    name = serializers.CharField(source="tool.name")
    description = serializers.CharField(source="tool.description")
    mode = serializers.ChoiceField(Mode.choices, source="tool.mode")
    flows = serializers.ListField(child=serializers.CharField())
    irreversible = serializers.BooleanField(source="tool.irreversible")
    agents = serializers.SerializerMethodField(help_text="Those of yours that use it.")
    server = serializers.CharField(
        source="server.name", allow_null=True, help_text="The MCP server that offers it."
    )
    obstacle = serializers.CharField(
        source="why_off", help_text="Why it cannot be called, or empty."
    )
    caution = serializers.CharField(help_text="Why the settings no longer lower it, or empty.")

    def get_agents(self, entry: Entry) -> list[str]:
        return [agent.name for agent in entry.agents]


class ToolServerSerializer(serializers.Serializer[SourceState]):
    name = serializers.CharField()
    transport = serializers.CharField(help_text="`stdio` or `http`.")
    is_reachable = serializers.SerializerMethodField()
    obstacle = serializers.CharField(
        source="problem", help_text="Why it could not be reached, or empty."
    )
    checked_at = serializers.DateTimeField(allow_null=True)
    tools = serializers.ListField(child=serializers.CharField(), help_text="As last listed.")
    left_out = serializers.DictField(child=serializers.CharField(), help_text="Why, by name.")

    def get_is_reachable(self, state: SourceState) -> bool:
        return not state.problem


class ToolListSerializer(serializers.Serializer[dict[str, object]]):
    results = ToolSerializer(many=True)
    next = NoNextPage()
    servers = ToolServerSerializer(many=True, help_text="Every MCP server, whatever the filters.")


class ToolRetrySerializer(serializers.Serializer[Retry]):
    attempts = serializers.IntegerField()
    first_seconds = serializers.FloatField()
    longest_seconds = serializers.FloatField()
    factor = serializers.FloatField()


class ToolRateSerializer(serializers.Serializer[Rate]):
    calls = serializers.IntegerField()
    seconds = serializers.IntegerField()


class ToolRuleSerializer(serializers.Serializer[AppliedRule]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    effect = serializers.CharField()
    sentence = serializers.CharField(source="words")


class ToolFailureSerializer(serializers.Serializer[AgentPlanItem]):
    id = serializers.UUIDField()
    turn = serializers.UUIDField(source="turn_id")
    agent = serializers.CharField(source="turn.version.agent.name")
    status = serializers.ChoiceField(ItemStatus.choices)
    error = serializers.SerializerMethodField()
    error_code = serializers.CharField()
    created_at = serializers.DateTimeField()

    def get_error(self, item: AgentPlanItem) -> str:
        return masked(item.error)


class ToolDetailSerializer(ToolSerializer):
    schema = serializers.DictField(source="tool.parameters.schema")
    fingerprint = serializers.CharField(help_text="Of an MCP tool's description and schema.")
    hooks = serializers.SerializerMethodField(help_text="Of `facts`, `reconcile` and `preview`.")
    idempotent = serializers.BooleanField(source="tool.idempotent")
    timeout_seconds = serializers.FloatField(source="tool.timeout")
    retry = ToolRetrySerializer(source="tool.retry")
    concurrency = serializers.IntegerField(source="tool.concurrency", allow_null=True)
    rate = ToolRateSerializer(source="tool.rate", allow_null=True)
    built_in_rule = serializers.CharField(help_text="Its own allow rule's name, if it has one.")
    rules = serializers.SerializerMethodField(help_text="Null unless you are an admin.")
    failures = serializers.SerializerMethodField(help_text="Recent ones, in turns you may see.")

    def get_hooks(self, entry: Entry) -> list[str]:
        hooks = ("facts", "reconcile", "preview")
        return [name for name in hooks if getattr(entry.tool, f"{name}_hook")]

    @extend_schema_field(ToolRuleSerializer(many=True, allow_null=True))
    def get_rules(self, entry: Entry) -> object:
        rules = rules_on(entry.tool.name, self.context["user"])
        return None if rules is None else [ToolRuleSerializer(each).data for each in rules]

    @extend_schema_field(ToolFailureSerializer(many=True))
    def get_failures(self, entry: Entry) -> object:
        failures = recent_failures(entry.tool.name, self.context["user"])
        return [ToolFailureSerializer(each).data for each in failures]


class ToolList(Endpoint):
    @extend_schema(
        operation_id="list_tools",
        summary="List the tools",
        parameters=[OpenApiParameter(name) for name in FILTERS],
        responses=ToolListSerializer,
    )
    def get(self, request: Request) -> Response:
        entries, asked = catalogue(self.user), read_query(request, FILTERS)
        for name, known in [("mode", Mode.values), ("flow", Flow.values)]:
            if name in asked and asked[name] not in known:
                raise Invalid.field(name, _("Use one of %(all)s.") % {"all": ", ".join(known)})
        found = [each for each in entries if each.matches(**asked)]
        return Response(ToolListSerializer({"results": found, "servers": servers(self.user)}).data)


class ToolDetail(Endpoint):
    @extend_schema(operation_id="get_tool", summary="Read a tool", responses=ToolDetailSerializer)
    def get(self, request: Request, tool: str) -> Response:
        entry = find_entry(tool, self.user)
        return Response(ToolDetailSerializer(entry, context={"user": self.user}).data)


urlpatterns = [path("tools", ToolList.as_view()), path("tools/<str:tool>", ToolDetail.as_view())]
