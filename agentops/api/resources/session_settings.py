from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text
from agentops.presenting.guidance import usable_roles
from approvals.models import Scope
from tools.base.secrets import masked
from turns.actions import session_settings as actions
from turns.guidance.library import PromptRole
from turns.models import PinnedNote, SessionContext


class PinnedNoteSerializer(serializers.Serializer[PinnedNote]):
    id = serializers.UUIDField()
    text = serializers.SerializerMethodField()
    author = Username(allow_null=True, help_text="Null: a playbook pinned it.")
    created_at = serializers.DateTimeField()

    def get_text(self, note: PinnedNote) -> str:
        return masked(note.text)


class RoleOfferSerializer(serializers.Serializer[PromptRole]):
    name = serializers.CharField()
    description = serializers.CharField()


class SessionSettingsSerializer(serializers.Serializer[SessionContext]):
    role = serializers.CharField(help_text="Empty if it has none.")
    roles = serializers.SerializerMethodField(help_text="Those that can be chosen.")
    notes = serializers.SerializerMethodField()

    @extend_schema_field(RoleOfferSerializer(many=True))
    def get_roles(self, session: SessionContext) -> object:
        return [RoleOfferSerializer(each).data for each in usable_roles()]

    @extend_schema_field(PinnedNoteSerializer(many=True))
    def get_notes(self, session: SessionContext) -> object:
        return [PinnedNoteSerializer(each).data for each in session.notes.select_related("author")]


class SessionRole(Body):
    role = Text(allow_blank=True, help_text="An empty string removes it.")


class NewPinnedNote(Body):
    text = Text()


class Settings(Endpoint):
    @extend_schema(
        operation_id="get_session_settings",
        summary="Read a session's role and pinned notes",
        responses=SessionSettingsSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(SessionSettingsSerializer(actions.find_settings(id, self.user)).data)


class ChangeRole(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="change_session_role",
        summary="Change a session's role",
        request=SessionRole,
        responses=SessionSettingsSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        session = actions.change_role(id, actor=self.user, **self.read(SessionRole))
        return Response(SessionSettingsSerializer(session).data)


class Pin(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="pin_note",
        summary="Pin a note, which opens every later prompt of a session",
        request=NewPinnedNote,
        responses={
            201: PinnedNoteSerializer,
            200: OpenApiResponse(PinnedNoteSerializer, "These words were already pinned."),
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        note, is_new = actions.pin_note(id, actor=self.user, **self.read(NewPinnedNote))
        return Response(PinnedNoteSerializer(note).data, status=201 if is_new else 200)


class Remove(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="remove_note",
        summary="Remove a pinned note",
        request=None,
        responses=SessionSettingsSerializer,
    )
    def post(self, request: Request, id: UUID, note: UUID) -> Response:
        self.read(Body)
        actions.remove_note(id, note, actor=self.user)
        return Response(SessionSettingsSerializer(actions.find_settings(id, self.user)).data)


urlpatterns = [
    path("sessions/<uuid:id>/settings", Settings.as_view()),
    path("sessions/<uuid:id>/role", ChangeRole.as_view()),
    path("sessions/<uuid:id>/notes", Pin.as_view()),
    path("sessions/<uuid:id>/notes/<uuid:note>/remove", Remove.as_view()),
]
