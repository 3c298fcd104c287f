from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from agentops.api.endpoints import ListEndpoint
from agentops.api.fields import Username
from agentops.api.paging import EventPages
from turns.actions.lookups import find_turn
from turns.models import AgentEvent


class EventSerializer(serializers.Serializer[AgentEvent]):
    seq = serializers.IntegerField(help_text="1, 2, 3 and so on, with no gap.")
    type = serializers.CharField()
    at = serializers.DateTimeField()
    actor = Username(allow_null=True, help_text="Null for the system.")
    data = serializers.DictField(help_text="Ids, codes, numbers and digests.")  # type: ignore[assignment]
    note = serializers.CharField(help_text="A reason or a message.")


@extend_schema_view(
    get=extend_schema(operation_id="list_events", summary="List a turn's events, oldest first")
)
class EventList(ListEndpoint):
    queryset = AgentEvent.objects.none()
    serializer_class = EventSerializer
    pagination_class = EventPages

    def get_queryset(self) -> QuerySet[AgentEvent]:
        turn = find_turn(self.kwargs["id"], self.user)
        return turn.events.select_related("actor").order_by("seq")
