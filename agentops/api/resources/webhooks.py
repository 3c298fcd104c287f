from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.urls import path
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import ChoiceOrNull, NoNextPage, Username
from agentops.api.filtering import choice_filter, time_filter
from agentops.api.parsing import read_query
from turns.models.webhook import MOST_COUNTED, WebhookCause, WebhookDelivery, WebhookOutcome
from turns.triggers.webhooks.overview import (
    Hook,
    WebhookStatus,
    list_deliveries,
    list_hooks,
    with_id,
)

Lines = QuerySet[WebhookDelivery]


class WebhookSerializer(serializers.Serializer[Hook]):
    name = serializers.CharField()
    endpoint_url = serializers.SerializerMethodField(help_text="Where the sender posts.")
    agent = serializers.CharField(source="settings.agent")
    signature = serializers.CharField(source="settings.signature", help_text="standard or github.")
    events = serializers.ListField(source="settings.events", child=serializers.CharField())
    when = serializers.DictField(source="settings.when")
    session = serializers.CharField(source="settings.session", allow_null=True)
    requester = serializers.CharField()
    questions_go_to = Username(source="person", allow_null=True)
    status = serializers.ChoiceField(WebhookStatus.choices)
    obstacle = serializers.CharField(help_text="Why it is not ready.")
    last_started_at = serializers.DateTimeField(allow_null=True)
    last_refused_at = serializers.DateTimeField(allow_null=True)

    def get_endpoint_url(self, hook: Hook) -> str:
        return f"{settings.CONFIG.web.public_url}{hook.path}"


class WebhooksSerializer(serializers.Serializer[dict[str, object]]):
    results = WebhookSerializer(many=True)
    next = NoNextPage()


class WebhookDeliverySerializer(serializers.Serializer[WebhookDelivery]):
    id = serializers.UUIDField()
    webhook = serializers.CharField(source="hook")
    outcome = serializers.ChoiceField(WebhookOutcome.choices)
    cause = ChoiceOrNull(WebhookCause)
    delivery_id = serializers.CharField(help_text="The sender's own, where it is kept.")
    event = serializers.CharField()
    faulty_fields = serializers.ListField(child=serializers.CharField())
    turn = serializers.SerializerMethodField(help_text="Null too if you may not see it.")
    count = serializers.IntegerField(help_text=f"Of like requests. It stops at {MOST_COUNTED}.")
    created_at = serializers.DateTimeField()
    last_at = serializers.DateTimeField()

    def get_turn(self, line: WebhookDelivery) -> UUID | None:
        return line.turn_id if vars(line)["may_open_turn"] else None


class WebhookDeliveryFilters(FilterSet):  # type: ignore[misc]
    webhook = CharFilter("hook")
    outcome = choice_filter(WebhookOutcome)
    cause = choice_filter(WebhookCause)
    delivery_id = CharFilter(method="by_id")
    created_after = time_filter("created_at", "gt")
    created_before = time_filter("created_at", "lt")

    def by_id(self, lines: Lines, name: str, value: str) -> Lines:
        return with_id(lines, value)


class WebhookList(Endpoint):
    @extend_schema(
        operation_id="list_webhooks",
        summary="List your teams' incoming webhooks",
        responses=WebhooksSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(WebhooksSerializer({"results": list_hooks(self.user), "next": None}).data)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_webhook_deliveries",
        summary="List what came to your teams' webhooks, newest first",
    )
)
class WebhookDeliveryList(ListEndpoint):
    queryset = WebhookDelivery.objects.none()
    serializer_class = WebhookDeliverySerializer
    filterset_class = WebhookDeliveryFilters

    def get_queryset(self) -> Lines:
        return list_deliveries(self.user)


urlpatterns = [
    path("webhooks", WebhookList.as_view()),
    path("webhooks/deliveries", WebhookDeliveryList.as_view()),
]
