from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from agentops.api.endpoints import ListEndpoint
from approvals.models import Role
from approvals.people.accounts import require_role
from turns.models import WorkerCluster


class ClusterSerializer(serializers.Serializer[WorkerCluster]):
    name = serializers.CharField()
    host = serializers.CharField()
    pid = serializers.IntegerField()
    alive = serializers.BooleanField(source="is_alive")
    state_version = serializers.IntegerField(help_text="It leaves newer turns to a newer worker.")
    processes = serializers.IntegerField(help_text="Workers that are alive.")
    busy = serializers.IntegerField(help_text="Workers that hold a turn or a job.")
    restarts = serializers.IntegerField(help_text="Of a dead or stalled cluster.")
    oldest_due_at = serializers.DateTimeField(
        allow_null=True, help_text="Since when a turn that it can run has waited for a worker."
    )
    started_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField(help_text="Its last heartbeat.")
    stopped_at = serializers.DateTimeField(allow_null=True)


@extend_schema_view(
    get=extend_schema(operation_id="list_workers", summary="List the worker clusters")
)
class ClusterList(ListEndpoint):
    queryset = WorkerCluster.objects.none()
    serializer_class = ClusterSerializer

    def get_queryset(self) -> QuerySet[WorkerCluster]:
        require_role(self.user, Role.OPERATOR, to="see the workers")
        return WorkerCluster.objects.with_liveness().order_by("name")
