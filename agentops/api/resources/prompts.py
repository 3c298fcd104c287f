from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import Cost
from agentops.api.paging import LARGEST_SEQ, whole_number
from agentops.api.parsing import read_query
from turns.actions.prompts import NotKept, PromptRecord, Sending, read_prompt
from turns.context.sent import Sent
from turns.providers.interface import Usage


class PromptAttemptSerializer(serializers.Serializer[Sending]):
    number = serializers.IntegerField()
    at = serializers.DateTimeField(source="started.at")
    seq = serializers.IntegerField(
        source="started.seq", help_text="Of the event that holds the digest."
    )
    model = serializers.CharField()
    is_fallback = serializers.BooleanField()
    was_answered = serializers.BooleanField()
    error = serializers.CharField()


class PromptUsageSerializer(serializers.Serializer[Usage]):
    input_tokens = serializers.IntegerField(help_text="Cached or not.")
    output_tokens = serializers.IntegerField()
    cache_read_tokens = serializers.IntegerField()
    cache_write_tokens = serializers.IntegerField()


class SentRequestSerializer(serializers.Serializer[Sent]):
    api = serializers.CharField(source="options.api")
    roles = serializers.ListField(source="options.roles", child=serializers.CharField())
    system = serializers.CharField(source="request.system")
    tools = serializers.ListField(source="request.tools", child=serializers.DictField())
    messages = serializers.ListField(
        source="request.messages",
        child=serializers.DictField(),
        help_text="In the form of the Messages API, whichever provider got them.",
    )
    body = serializers.DictField(
        help_text="The JSON that went over the wire. A picture or a PDF stands as its digest."
    )


class PromptRecordSerializer(serializers.Serializer[PromptRecord]):
    item = serializers.UUIDField(source="item.pk")
    turn = serializers.UUIDField(source="item.turn_id")
    agent_version = serializers.IntegerField(source="item.turn.version.number")
    attempt = PromptAttemptSerializer(allow_null=True, help_text="The one that is given here.")
    attempts = PromptAttemptSerializer(many=True)
    answered_by = serializers.CharField(help_text="The provider's own name for the model.")
    usage = PromptUsageSerializer(allow_null=True, help_text="Only of an attempt that answered.")
    cost = Cost()
    matches_digest = serializers.BooleanField(allow_null=True)
    not_kept = serializers.ChoiceField(
        NotKept.choices, allow_null=True, help_text="Why `sent` is null."
    )
    sent = SentRequestSerializer(allow_null=True)


class PromptDetail(Endpoint):
    @extend_schema(
        operation_id="get_prompt",
        summary="Read exactly what a model call sent",
        description="It holds the whole session, so it is for the operators of the agent's team.",
        parameters=[OpenApiParameter("attempt", int, description="By default, the latest.")],
        responses=PromptRecordSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        attempt = None
        if (asked := read_query(request, ["attempt"]).get("attempt")) is not None:
            attempt = whole_number("attempt", asked, least=1, most=LARGEST_SEQ)
        record = read_prompt(id, actor=self.user, attempt=attempt)
        return Response(PromptRecordSerializer(record).data)


urlpatterns = [path("items/<uuid:id>/prompt", PromptDetail.as_view())]
