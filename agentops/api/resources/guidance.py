from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage
from agentops.api.parsing import read_query
from agentops.presenting.guidance import Catalogue, Entry


def _read(name: str, **options: Any) -> serializers.CharField:
    """Null while the file has a fault."""
    return serializers.CharField(source=f"content.{name}", allow_null=True, **options)


class GuidanceSerializer(serializers.Serializer[Entry[Any]]):
    name = serializers.CharField()
    description = _read("description")
    file = _read("source")
    obstacle = serializers.CharField(help_text="Why it cannot be read. Empty if it can.")
    agents = serializers.SerializerMethodField(help_text="Those of yours that use it.")

    def get_agents(self, entry: Entry[Any]) -> list[str]:
        return [agent.name for agent in entry.agents]


class PromptRoleSerializer(GuidanceSerializer):
    model = _read("model")


class PromptRoleDetailSerializer(PromptRoleSerializer):
    text = _read("text")


class SkillDetailSerializer(GuidanceSerializer):
    text = _read("text")
    license = _read("license")
    compatibility = _read("compatibility")
    metadata = serializers.DictField(source="content.metadata", allow_null=True)
    allowed_tools = _read("allowed_tools", help_text="It grants nothing.")
    files = serializers.SerializerMethodField(help_text="Those beside its SKILL.md.")

    def get_files(self, entry: Entry[Any]) -> list[str]:
        catalogue: Catalogue = self.context["catalogue"]
        return catalogue.files_of(entry)[0]


class PromptRoleListSerializer(serializers.Serializer[dict[str, Any]]):
    results = PromptRoleSerializer(many=True)
    next = NoNextPage()


class SkillListSerializer(serializers.Serializer[dict[str, Any]]):
    results = GuidanceSerializer(many=True)
    next = NoNextPage()


class RoleList(Endpoint):
    @extend_schema(
        operation_id="list_prompt_roles",
        summary="List the roles in the home folder",
        responses=PromptRoleListSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(PromptRoleListSerializer({"results": Catalogue(self.user).roles()}).data)


class RoleDetail(Endpoint):
    @extend_schema(
        operation_id="get_prompt_role", summary="Read a role", responses=PromptRoleDetailSerializer
    )
    def get(self, request: Request, role: str) -> Response:
        return Response(PromptRoleDetailSerializer(Catalogue(self.user).role(role)).data)


class SkillList(Endpoint):
    @extend_schema(
        operation_id="list_skills", summary="List the skills", responses=SkillListSerializer
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(SkillListSerializer({"results": Catalogue(self.user).skills()}).data)


class SkillDetail(Endpoint):
    @extend_schema(
        operation_id="get_skill", summary="Read a skill", responses=SkillDetailSerializer
    )
    def get(self, request: Request, skill: str) -> Response:
        catalogue = Catalogue(self.user)
        entry = catalogue.skill(skill)
        return Response(SkillDetailSerializer(entry, context={"catalogue": catalogue}).data)


urlpatterns = [
    path("roles", RoleList.as_view()),
    path("roles/<str:role>", RoleDetail.as_view()),
    path("skills", SkillList.as_view()),
    path("skills/<str:skill>", SkillDetail.as_view()),
]
