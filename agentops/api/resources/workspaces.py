from typing import Any
from uuid import UUID

from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body
from agentops.presenting.workspaces import Row, row_of_turn, rows_of
from approvals.models import Scope
from tools.base.errors import NotFound
from tools.base.secrets import masked
from turns.actions.lookups import find_turn
from turns.models.workspace import SessionWorkspace, WorkspaceQuerySet, WorkspaceStatus
from turns.retention.workspaces import (
    abandon_workspace,
    remove_workspace,
)
from turns.workspaces.lookups import find_workspace, operated_workspaces

FOR_OPERATORS = "Null unless you operate its agent."


class WorkspaceSerializer(serializers.Serializer[Row]):
    id = serializers.UUIDField(source="workspace.id")
    session_id = serializers.UUIDField(source="workspace.session_id")
    agent = serializers.CharField(source="workspace.session.agent.name")
    name = serializers.CharField(source="workspace.name", help_text="Of its table, if it has one.")
    connector = serializers.CharField(source="workspace.kind")
    is_shared = serializers.BooleanField(source="workspace.is_shared", help_text="Its files stay.")
    address = serializers.CharField(allow_null=True, help_text=FOR_OPERATORS)
    machine = serializers.CharField(allow_null=True, help_text=FOR_OPERATORS)
    status = serializers.ChoiceField(WorkspaceStatus.choices, source="workspace.status")
    labels = serializers.ListField(child=serializers.CharField())
    base_commit = serializers.CharField(source="workspace.base_commit")
    created_at = serializers.DateTimeField(source="workspace.created_at")
    used_at = serializers.DateTimeField(source="workspace.used_at")
    expires_at = serializers.DateTimeField(source="ends_at", allow_null=True)
    closed_at = serializers.DateTimeField(source="workspace.closed_at", allow_null=True)
    cause = serializers.CharField(
        source="workspace.cause", help_text="`lifetime`, `operator` or `erasure`, once closed."
    )
    error = serializers.SerializerMethodField(
        help_text=f"Why its last removal failed. {FOR_OPERATORS}"
    )
    removed_at = serializers.DateTimeField(source="workspace.removed_at", allow_null=True)
    is_abandoned = serializers.BooleanField(source="workspace.is_abandoned")

    def get_error(self, row: Row) -> str | None:
        return row.problem and masked(row.problem)


class WorkspaceFilters(FilterSet):  # type: ignore[misc]
    agent = CharFilter("session__agent__name")
    status = choice_filter(WorkspaceStatus, method="in_status")

    def in_status(self, rows: WorkspaceQuerySet, name: str, status: str) -> WorkspaceQuerySet:
        return rows.in_status(status)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_workspaces", summary="List your teams' workspaces, newest first"
    )
)
class WorkspaceList(ListEndpoint):
    queryset = SessionWorkspace.objects.none()
    serializer_class = WorkspaceSerializer
    filterset_class = WorkspaceFilters

    def get_queryset(self) -> WorkspaceQuerySet:
        return operated_workspaces(self.user)

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return rows_of(super().paginate_queryset(queryset) or [], self.user)


class WorkspaceEndpoint(Endpoint):
    post_scope = Scope.OPERATE

    def present(self, workspace: SessionWorkspace, status: int = 200) -> Response:
        return Response(WorkspaceSerializer(rows_of([workspace], self.user)[0]).data, status=status)


class WorkspaceDetail(WorkspaceEndpoint):
    @extend_schema(
        operation_id="get_workspace", summary="Get a workspace", responses=WorkspaceSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return self.present(find_workspace(id, self.user))


class TurnWorkspace(Endpoint):
    @extend_schema(
        operation_id="get_turn_workspace",
        summary="Get the workspace of a turn's session",
        responses=WorkspaceSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        if (row := row_of_turn(find_turn(id, self.user), self.user)) is None:
            raise NotFound(_("This turn's session has used no workspace."), code="no_workspace")
        return Response(WorkspaceSerializer(row).data)


class Remove(WorkspaceEndpoint):
    @extend_schema(
        operation_id="remove_workspace",
        summary="Close a workspace, and have a worker remove it",
        request=None,
        responses={202: WorkspaceSerializer},
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return self.present(remove_workspace(id, actor=self.user), 202)


class Abandon(WorkspaceEndpoint):
    @extend_schema(
        operation_id="abandon_workspace",
        summary="Stop trying to remove a workspace",
        request=None,
        responses=WorkspaceSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return self.present(abandon_workspace(id, actor=self.user))


urlpatterns: list[URLPattern] = [
    path("workspaces", WorkspaceList.as_view(), name="workspaces"),
    path("workspaces/<uuid:id>", WorkspaceDetail.as_view(), name="workspace"),
    path("workspaces/<uuid:id>/remove", Remove.as_view(), name="remove_workspace"),
    path("workspaces/<uuid:id>/abandon", Abandon.as_view(), name="abandon_workspace"),
    path("turns/<uuid:id>/workspace", TurnWorkspace.as_view(), name="turn_workspace"),
]
