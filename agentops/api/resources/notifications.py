from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import NoNextPage
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Switch, read_query
from approvals.models import Scope, User
from turns.models import Delivery, DeliveryStatus, NoticeKind
from turns.notifications.administering import Channel, list_channels, retry_delivery, send_test
from turns.notifications.preferences import (
    OCCASIONS,
    obstacles_for,
    preferences_of,
    set_preferences,
)


class NoticeKindsSerializer(Body):
    def get_fields(self) -> dict[str, serializers.Field]:  # type: ignore[type-arg]
        return {
            kind.value: Switch(required=False, help_text=OCCASIONS[kind]) for kind in NoticeKind
        }


class NotificationPreferencesSerializer(serializers.Serializer[dict[str, object]]):
    kinds = NoticeKindsSerializer()
    email = serializers.CharField()
    obstacles = serializers.ListField(
        child=serializers.CharField(), help_text="Why you get no mail, whatever you prefer."
    )


class DeliverySerializer(serializers.Serializer[Delivery]):
    id = serializers.UUIDField(help_text="Also the `webhook-id`, or the start of the Message-ID.")
    channel = serializers.CharField()
    recipient = serializers.CharField(
        source="recipient.username", allow_null=True, help_text="Null on a shared channel."
    )
    about = serializers.CharField()
    status = serializers.ChoiceField(DeliveryStatus.choices)
    attempts = serializers.IntegerField()
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)


class ChannelSerializer(serializers.Serializer[Channel]):
    name = serializers.CharField()
    type = serializers.CharField(help_text="mail, webhook, slack or teams.")
    kinds = serializers.ListField(child=serializers.CharField())
    teams = serializers.ListField(child=serializers.CharField())
    teamless = serializers.BooleanField(help_text="Whether it hears of agents with no team.")
    unknown_teams = serializers.ListField(child=serializers.CharField())


class ChannelsSerializer(serializers.Serializer[dict[str, object]]):
    results = ChannelSerializer(many=True)
    next = NoNextPage()


class DeliveryFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(DeliveryStatus)
    channel = CharFilter()


def _preferences(user: User) -> Response:
    found: dict[str, object] = {
        "kinds": preferences_of(user),
        "email": user.email,
        "obstacles": obstacles_for(user),
    }
    return Response(NotificationPreferencesSerializer(found).data)


class Preferences(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="get_notification_preferences",
        summary="Read which kinds of mail you get",
        responses=NotificationPreferencesSerializer,
    )
    def get(self, request: Request) -> Response:
        return _preferences(self.user)

    @extend_schema(
        operation_id="set_notification_preferences",
        summary="Turn kinds of mail on or off",
        request=NoticeKindsSerializer,
        responses=NotificationPreferencesSerializer,
    )
    def post(self, request: Request) -> Response:
        set_preferences(self.user, self.read(NoticeKindsSerializer))
        return _preferences(self.user)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_deliveries",
        summary="List your messages, or as an admin everyone's, newest first",
    )
)
class DeliveryList(ListEndpoint):
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilters

    def get_queryset(self) -> QuerySet[Delivery]:
        deliveries = Delivery.objects.visible_to(self.user).select_related("recipient")
        return deliveries.order_by("-created_at", "-id")


class RetryDelivery(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="retry_delivery",
        summary="Queue a failed delivery again",
        request=None,
        responses=DeliverySerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(DeliverySerializer(retry_delivery(id, actor=self.user)).data)


class ChannelList(Endpoint):
    @extend_schema(
        operation_id="list_channels",
        summary="List the notification channels",
        responses=ChannelsSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(ChannelsSerializer({"results": list_channels(self.user)}).data)


class TryChannel(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="test_channel",
        summary="Queue a test message",
        request=None,
        responses={202: DeliverySerializer},
    )
    def post(self, request: Request, name: str) -> Response:
        self.read(Body)
        return Response(DeliverySerializer(send_test(name, actor=self.user)).data, status=202)


urlpatterns = [
    path("me/notifications", Preferences.as_view()),
    path("deliveries", DeliveryList.as_view()),
    path("deliveries/<uuid:id>/retry", RetryDelivery.as_view()),
    path("channels", ChannelList.as_view()),
    path("channels/<str:name>/test", TryChannel.as_view()),
]
