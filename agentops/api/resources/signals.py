from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import StoredJson, Username
from agentops.api.parsing import Body, Value
from agentops.api.resources.agents import KEY_HEADER
from approvals.models import Scope
from turns.actions.signal import send_signal
from turns.models import Signal


class SignalSerializer(serializers.Serializer[Signal]):
    id = serializers.UUIDField()
    turn = serializers.UUIDField(source="turn_id")
    name = serializers.CharField()
    payload = StoredJson(source="payload_text")
    sender = Username()
    taken_by = serializers.UUIDField(
        source="taken_by_id", allow_null=True, help_text="The item that waited for it."
    )
    created_at = serializers.DateTimeField()


class Sending(Body):
    payload = Value(required=False, help_text="What `run.wait_for` returns.")


class Send(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="send_signal",
        summary="Send a turn a signal",
        description="It is kept until the turn waits for a signal with this name.",
        parameters=[
            OpenApiParameter(
                KEY_HEADER, location="header", description="Makes the call safe to repeat."
            )
        ],
        request=Sending,
        responses={
            202: OpenApiResponse(SignalSerializer, "The new signal."),
            200: OpenApiResponse(SignalSerializer, "The first signal that had this key."),
        },
    )
    def post(self, request: Request, id: UUID, name: str) -> Response:
        signal, is_new = send_signal(
            id,
            name,
            actor=self.user,
            payload=self.read(Sending).get("payload"),
            idempotency_key=request.headers.get(KEY_HEADER, ""),
        )
        return Response(SignalSerializer(signal).data, status=202 if is_new else 200)
