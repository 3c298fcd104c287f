"""What reviewers do about a request short of deciding it, and after."""

from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text
from agentops.api.resources.approvals import RequestSerializer
from approvals.models import Scope
from turns.actions.collaborate import claim, comment, comments, reassign
from turns.actions.lookups import find_request
from turns.actions.revoke import revoke
from turns.models import AgentEvent


class CommentSerializer(serializers.Serializer[AgentEvent]):
    seq = serializers.IntegerField(help_text="Of its event on the turn's timeline.")
    author = Username(source="actor")
    text = serializers.CharField(source="note")
    at = serializers.DateTimeField()


class Commenting(Body):
    text = Text(help_text="Everyone who sees the request reads it. The agent does not.")


class Reassignment(Body):
    owner = Text(help_text="The username of someone who may approve it now.")


class Revocation(Body):
    reason = Text(help_text="The agent and the requester are told.")


class Claim(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="claim_request",
        summary="Become a request's owner",
        description="Other reviewers can still decide it.",
        request=None,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(RequestSerializer(claim(id, reviewer=self.user)).data)


class Reassign(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="reassign_request",
        summary="Hand a request to another reviewer",
        request=Reassignment,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        handed = reassign(id, actor=self.user, **self.read(Reassignment))
        return Response(RequestSerializer(handed).data)


class Revoke(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="revoke_approval",
        summary="Take back an approval before its action begins",
        request=Revocation,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        revoked = revoke(id, actor=self.user, **self.read(Revocation))
        return Response(RequestSerializer(revoked).data)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_comments",
        summary="List the comments on a request and on others for its step, oldest first",
    )
)
class CommentList(ListEndpoint):
    post_scope = Scope.DECIDE

    queryset = AgentEvent.objects.none()
    serializer_class = CommentSerializer

    def get_queryset(self) -> QuerySet[AgentEvent]:
        said = [each.pk for each in comments(find_request(self.kwargs["id"], self.user))]
        return AgentEvent.objects.filter(pk__in=said).select_related("actor").order_by("seq")

    @extend_schema(
        operation_id="add_comment",
        summary="Comment on a request",
        request=Commenting,
        responses={201: CommentSerializer},
    )
    def post(self, request: Request, id: UUID) -> Response:
        said = comment(id, actor=self.user, **self.read(Commenting))
        return Response(CommentSerializer(said).data, status=201)


urlpatterns = [
    path("approvals/<uuid:id>/claim", Claim.as_view()),
    path("approvals/<uuid:id>/reassign", Reassign.as_view()),
    path("approvals/<uuid:id>/comments", CommentList.as_view()),
    path("approvals/<uuid:id>/revoke", Revoke.as_view()),
]
