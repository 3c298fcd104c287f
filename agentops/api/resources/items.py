import json
from functools import cached_property
from typing import Any
from uuid import UUID

from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agentops.api.fields import ChoiceOrNull, Cost
from tools.declaration.modes import Mode
from turns.models import AgentPlanItem, ItemKind, ItemStatus
from turns.models.item import MODEL_CALLS
from turns.reports.replies import StoredReply, may_read_summaries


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
    task = serializers.SerializerMethodField(help_text="The turn that it started.")
    recorded_as = serializers.IntegerField(
        allow_null=True, help_text="In a replay: the recorded step that answered it."
    )
    idempotency_key = serializers.CharField()
    attempts = serializers.IntegerField()
    result = serializers.SerializerMethodField(
        help_text="Of a model call or a compaction: `text`, `output`, `repair`, `answered_by`, "
        "`stop_reason` and `usage`. A summary's `text` is null unless you see the whole session."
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
        if item.kind not in MODEL_CALLS:
            return item.result
        if (reply := StoredReply.of(item.result_text)) == StoredReply():
            return None
        is_told = item.kind == ItemKind.MODEL or self._may_read_summaries(item.turn.session_id)
        return {
            "text": reply.text if is_told else None,
            "output": json.loads(reply.output_text or "null"),
            "repair": reply.repair,
            "answered_by": reply.answered_by,
            "stop_reason": reply.stop_reason,
            "usage": reply.usage,
        }

    def get_task(self, item: AgentPlanItem) -> UUID | None:
        """A replay starts none."""
        return item.pk if item.kind == ItemKind.TASK and item.started_at else None

    @cached_property
    def _readable(self) -> dict[UUID, bool]:
        return {}

    def _may_read_summaries(self, session_id: UUID) -> bool:
        viewer, known = self.context.get("viewer"), self._readable
        if session_id not in known:
            known[session_id] = viewer is not None and may_read_summaries(session_id, viewer)
        return known[session_id]

    def get_artifact_url(self, item: AgentPlanItem) -> str | None:
        return reverse("api:artifact", args=[item.artifact_id]) if item.artifact_id else None
