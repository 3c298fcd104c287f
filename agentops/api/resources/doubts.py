"""Writes whose outcome is unknown."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.parsing import Body, Text, Value, Whole
from agentops.api.resources.items import ItemSerializer
from turns.actions.resolve import COMMITTED, NOT_COMMITTED, look_again, resolve


class Resolution(Body):
    outcome = serializers.ChoiceField(
        [COMMITTED, NOT_COMMITTED],
        error_messages={"invalid_choice": f"Use {COMMITTED} or {NOT_COMMITTED}."},
    )
    note = Text(allow_blank=True, help_text="How you know. It goes on the timeline.")
    result = Value(required=False, help_text="What the tool would have returned, if you know.")
    seen_attempts = Whole(
        required=False, help_text="The item's `attempts`. If it has more by now, the answer is 409."
    )


class Resolve(Endpoint):
    @extend_schema(
        operation_id="resolve",
        summary="Record what really happened",
        description="`not_committed` voids the grant. The item goes through the gate again, with "
        "the same idempotency key.",
        request=Resolution,
        responses=ItemSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        return Response(ItemSerializer(resolve(id, actor=self.user, **self.read(Resolution))).data)


class Look(Endpoint):
    @extend_schema(
        operation_id="look_again",
        summary="Ask the tool's reconcile hook again",
        description="It never sends the write again. The item's `status` says whether it helped.",
        request=None,
        responses=ItemSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(ItemSerializer(look_again(id, actor=self.user)).data)
