from typing import Any

from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agentops.api.fields import ChoiceOrNull, Cost
from tools.declaration.modes import Mode
from turns.models import AgentPlanItem, ItemKind, ItemStatus

# The rest of a stored reply is the provider's own blocks, with the model's thinking.
PUBLIC_REPLY = ("text", "stop_reason", "usage")


class ItemSerializer(serializers.Serializer[AgentPlanItem]):
    id = serializers.UUIDField()
    turn = serializers.UUIDField(source="turn_id")
    ordinal = serializers.IntegerField()
    kind = serializers.ChoiceField(ItemKind.choices)
    status = serializers.ChoiceField(ItemStatus.choices)
    tool = serializers.CharField()
    mode = ChoiceOrNull(Mode)
    summary = serializers.CharField()
    arguments = serializers.DictField(allow_null=True)
    request = serializers.UUIDField(source="request_id", allow_null=True)
    idempotency_key = serializers.CharField()
    attempts = serializers.IntegerField()
    result = serializers.SerializerMethodField(
        help_text="Of a model call: `text`, `stop_reason` and `usage`."
    )
    artifact_url = serializers.SerializerMethodField(
        help_text="The whole result, if `result` is only a preview."
    )
    error = serializers.CharField(help_text="On a committed item, a warning about its result.")
    error_code = serializers.CharField()
    model = serializers.CharField()
    cost = Cost()
    started_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)
    retry_at = serializers.DateTimeField(
        allow_null=True, help_text="When the engine tries again, or looks again for an effect."
    )
    timeout_at = serializers.DateTimeField(
        allow_null=True, help_text="When its latest attempt, or its wait, runs out."
    )

    @extend_schema_field(OpenApiTypes.ANY)
    def get_result(self, item: AgentPlanItem) -> Any:
        result = item.result
        if item.kind == ItemKind.MODEL and result:
            return {name: result[name] for name in PUBLIC_REPLY}
        return result

    def get_artifact_url(self, item: AgentPlanItem) -> str | None:
        return reverse("api:artifact", args=[item.artifact_id]) if item.artifact_id else None
