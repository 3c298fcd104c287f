from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text
from approvals.models import Scope
from turns.actions.session_settings import find_settings
from turns.actions.share import guests_of, share, unshare
from turns.models import SessionContext, SessionMember


class GuestSerializer(serializers.Serializer[SessionMember]):
    user = Username()
    created_at = serializers.DateTimeField()


class SharingSerializer(serializers.Serializer[dict[str, object]]):
    owner = Username()
    guests = GuestSerializer(many=True, help_text="Oldest first.")


class NamedGuest(Body):
    user = Text(help_text="A username.")


class Sharing(Endpoint):
    @extend_schema(
        operation_id="get_session_sharing",
        summary="Read whom a session is shared with",
        responses=SharingSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return _sharing_of(find_settings(id, self.user))


class Share(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="share_session",
        summary="Let a colleague read your session, and ask in it",
        request=NamedGuest,
        responses=SharingSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        return _sharing_of(share(id, actor=self.user, **self.read(NamedGuest)))


class Unshare(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="unshare_session",
        summary="Take a guest out of a session, or leave it",
        request=NamedGuest,
        responses=SharingSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        return _sharing_of(unshare(id, actor=self.user, **self.read(NamedGuest)))


def _sharing_of(session: SessionContext) -> Response:
    return Response(SharingSerializer({"owner": session.owner, "guests": guests_of(session)}).data)


urlpatterns = [
    path("sessions/<uuid:id>/sharing", Sharing.as_view()),
    path("sessions/<uuid:id>/share", Share.as_view()),
    path("sessions/<uuid:id>/unshare", Unshare.as_view()),
]
