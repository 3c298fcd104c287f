"""The models in use. No provider is asked."""

from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage
from agentops.api.parsing import read_query
from agentops.doctor.inventory import ModelInUse, Price, Use, models_in_use
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.models import Agent


class ModelUseSerializer(serializers.Serializer[Use]):
    kind = serializers.CharField(help_text="`default`, `agent`, `fallback` or `role`.")
    name = serializers.CharField(help_text="Of the agent or the role.")


class ModelPriceSerializer(serializers.Serializer[Price]):
    input = serializers.DecimalField(12, 6, help_text="US dollars for a million tokens.")
    output = serializers.DecimalField(12, 6)
    source = serializers.CharField(  # type: ignore[assignment]
        help_text="`settings` or `price_list`."
    )


class ModelInUseSerializer(serializers.Serializer[ModelInUse]):
    name = serializers.CharField(help_text="provider/model")
    provider = serializers.CharField()
    api = serializers.CharField(allow_null=True, help_text="Null if its provider is gone.")
    uses = ModelUseSerializer(many=True, help_text="Among the agents, only those of your teams.")
    context_window_tokens = serializers.IntegerField(
        source="window.tokens", help_text="As in force."
    )
    context_window_source = serializers.CharField(
        source="window_source", help_text="`settings`, `price_list` or `assumed`."
    )
    reserve_tokens = serializers.IntegerField(source="window.reserve")
    budget_tokens = serializers.IntegerField(
        source="window.budget", help_text="A longer prompt is compacted."
    )
    price = ModelPriceSerializer(allow_null=True, help_text="Null if it is not known.")
    key = serializers.CharField(
        help_text="`present`, `missing` or `not_needed`, as the web process sees it."
    )


class ModelInUseListSerializer(serializers.Serializer[dict[str, object]]):
    results = ModelInUseSerializer(many=True)
    next = NoNextPage()


class ModelList(Endpoint):
    @extend_schema(
        operation_id="list_models",
        summary="List the models in use",
        responses=ModelInUseListSerializer,
    )
    def get(self, request: Request) -> Response:
        if not self.user.has_role(Role.ADMIN):
            require_role(self.user, Role.OPERATOR, to=_("see the models"))
        read_query(request)
        agents = Agent.objects.visible_to(self.user).select_related("current_version")
        versions = {each.name: each.current_version for each in agents if each.current_version}
        page: dict[str, object] = {"results": models_in_use(versions), "next": None}
        return Response(ModelInUseListSerializer(page).data)


urlpatterns = [path("models", ModelList.as_view())]
