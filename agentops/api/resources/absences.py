from uuid import UUID

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text
from agentops.api.resources.me import oneself_or
from approvals.models import Absence, Role, Scope
from approvals.people.absences import end_absence, plan_absence
from tools.base import clock


class AbsenceSerializer(serializers.Serializer[Absence]):
    id = serializers.UUIDField()
    user = Username()
    stand_in = Username()
    starts_at = serializers.DateTimeField()
    ends_at = serializers.DateTimeField()


class Planning(Body):
    user = Text(required=False, help_text="A username, for admins. By default, yourself.")
    stand_in = Text(help_text="The username of another reviewer.")
    starts_at = serializers.DateTimeField(required=False, help_text="By default, now.")
    ends_at = serializers.DateTimeField()


@extend_schema_view(
    get=extend_schema(
        operation_id="list_absences",
        summary="List the absences that are not over and name you, or as an admin all",
    )
)
class AbsenceList(ListEndpoint):
    post_scope = Scope.ADMIN

    queryset = Absence.objects.none()
    serializer_class = AbsenceSerializer

    def get_queryset(self) -> QuerySet[Absence]:
        absences = Absence.objects.filter(ends_at__gt=clock.now())
        if not self.user.has_role(Role.ADMIN):
            absences = absences.filter(Q(user=self.user) | Q(stand_in=self.user))
        return absences.select_related("user", "stand_in").order_by("starts_at", "id")

    @extend_schema(
        operation_id="plan_absence",
        summary="Name a stand-in for a time",
        request=Planning,
        responses={201: AbsenceSerializer},
    )
    def post(self, request: Request) -> Response:
        body = self.read(Planning)
        absent = oneself_or(body.pop("user", None), self.user)
        absence = plan_absence(absent, actor=self.user, **body)
        return Response(AbsenceSerializer(absence).data, status=201)


class End(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="end_absence",
        summary="End an absence now",
        request=None,
        responses=AbsenceSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        end_absence(id, actor=self.user)
        return Response(AbsenceSerializer(Absence.objects.get(pk=id)).data)
