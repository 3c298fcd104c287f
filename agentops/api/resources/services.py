"""The circuits of tools and providers."""

from functools import cached_property

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.parsing import Body
from agentops.presenting.reach import Reach
from approvals.models import Role, Scope
from approvals.people.accounts import require_role
from turns.models import Service


class ServiceSerializer(serializers.Serializer[Service]):
    name = serializers.CharField(help_text="`tool:NAME` or `provider:NAME`.")
    circuit = serializers.ChoiceField(["closed", "open", "recovering"])
    failures = serializers.IntegerField(help_text="In a row.")
    last_error = serializers.SerializerMethodField(help_text="Withheld if other teams use it too.")
    allowance = serializers.IntegerField(
        allow_null=True, help_text="How many calls may run at once. Null: any number."
    )
    held_turns = serializers.SerializerMethodField()
    opened_at = serializers.DateTimeField(allow_null=True)
    probe_at = serializers.DateTimeField(allow_null=True, help_text="No call starts before this.")

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.context["request"].user)

    def get_last_error(self, service: Service) -> str:
        return self.reach.last_error(service)

    def get_held_turns(self, service: Service) -> int:
        return self.reach.held.get(service.name, 0)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_services",
        summary="List the tools and providers that have failed, or that limit their calls",
    )
)
class ServiceList(ListEndpoint):
    queryset = Service.objects.none()
    serializer_class = ServiceSerializer

    def get_queryset(self) -> QuerySet[Service]:
        require_role(self.user, Role.OPERATOR, to="see outages")
        return Reach(self.user).services().order_by("name")


class Probe(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="probe_service",
        summary="Let an open circuit's next probe go now",
        request=None,
        responses=ServiceSerializer,
    )
    def post(self, request: Request, name: str) -> Response:
        self.read(Body)
        service = Reach(self.user).probe(name)
        return Response(ServiceSerializer(service, context={"request": request}).data)
