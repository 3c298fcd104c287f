from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from django_filters.rest_framework import CharFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body
from approvals.models import Scope
from turns.models.callback import Callback, CallbackStatus
from turns.triggers.callbacks.retrying import find_callback, retry_callback, visible_callbacks


class CallbackSerializer(serializers.Serializer[Callback]):
    id = serializers.UUIDField(help_text="Also the `webhook-id`.")
    name = serializers.CharField()
    turn = serializers.UUIDField(source="turn_id")
    seq = serializers.IntegerField(
        source="ending.seq", allow_null=True, help_text="Of the event that ended the turn."
    )
    status = serializers.ChoiceField(CallbackStatus.choices)
    attempts = serializers.IntegerField()
    error = serializers.CharField(help_text="Why the last attempt failed.")
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(allow_null=True, help_text="Of the next attempt.")
    ended_at = serializers.DateTimeField(allow_null=True)


class CallbackFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(CallbackStatus)
    name = CharFilter()
    turn = UUIDFilter()


@extend_schema_view(
    get=extend_schema(operation_id="list_callbacks", summary="List the callbacks, newest first")
)
class CallbackList(ListEndpoint):
    queryset = Callback.objects.none()
    serializer_class = CallbackSerializer
    filterset_class = CallbackFilters

    def get_queryset(self) -> QuerySet[Callback]:
        return visible_callbacks(self.user)


class CallbackDetail(Endpoint):
    @extend_schema(
        operation_id="get_callback", summary="Read a callback", responses=CallbackSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(CallbackSerializer(find_callback(id, self.user)).data)


class RetryCallback(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="retry_callback",
        summary="Queue a failed callback again, under the same id",
        request=None,
        responses=CallbackSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(CallbackSerializer(retry_callback(id, actor=self.user)).data)


urlpatterns = [
    path("callbacks", CallbackList.as_view()),
    path("callbacks/<uuid:id>", CallbackDetail.as_view()),
    path("callbacks/<uuid:id>/retry", RetryCallback.as_view()),
]
