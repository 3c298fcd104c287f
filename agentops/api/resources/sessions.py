from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import (
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    extend_schema_view,
)
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_within
from agentops.api.fields import Username
from agentops.api.parsing import Body, Object, Switch, Text, Whole, read_query
from agentops.api.resources.agents import KEY_HEADER
from agentops.api.resources.turns import TurnDetailSerializer, TurnSerializer, in_detail, seen_by
from agentops.presenting.conversation.exchange import Entry, Exchange
from agentops.presenting.conversation.transcript import transcript
from agentops.telemetry.traces.ids import note_caller
from approvals.models import RequestStatus, Scope
from tools.base.errors import Invalid
from tools.base.secrets import masked
from turns.actions.follow_up import Seen, find_session, follow_up, visible_sessions
from turns.models import AgentTurn, Artifact, ItemKind, ItemStatus, SessionContext


class SessionSerializer(serializers.Serializer[SessionContext]):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    agent = serializers.CharField(source="agent.name")
    key = serializers.CharField()
    owner = Username()
    created_at = serializers.DateTimeField()
    erased_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, session: SessionContext) -> str:
        return reverse("admin:conversation", args=[session.pk])


class AttachmentSerializer(serializers.Serializer[Artifact]):
    name = serializers.CharField()
    media_type = serializers.CharField()
    size = serializers.IntegerField()
    artifact_url = serializers.SerializerMethodField(help_text="Null once it is no longer kept.")

    def get_artifact_url(self, artifact: Artifact) -> str | None:
        return None if artifact.expired_at else reverse("api:artifact", args=[artifact.pk])


class ConversationEntrySerializer(serializers.Serializer[Entry]):
    item = serializers.UUIDField(source="item.pk")
    turn = serializers.UUIDField(source="item.turn_id", help_text="For a change, it may be a task.")
    kind = serializers.ChoiceField(ItemKind.choices, source="item.kind")
    status = serializers.ChoiceField(ItemStatus.choices, source="item.status")
    text = serializers.CharField(
        source="words", help_text="What the model wrote, as Markdown. Not checked."
    )
    tool = serializers.CharField(source="item.tool")
    summary = serializers.SerializerMethodField()
    error = serializers.CharField(source="item.error")
    request = serializers.UUIDField(source="request.pk", allow_null=True)
    request_status = serializers.ChoiceField(
        RequestStatus.choices, source="request.current_status", allow_null=True
    )
    deciders = serializers.ListField(
        child=serializers.CharField(), help_text="Who rejected it, or else who has approved it."
    )
    question = serializers.UUIDField(source="question.pk", allow_null=True)

    def get_summary(self, entry: Entry) -> str:
        return masked(str(entry.item))


class ExchangeSerializer(serializers.Serializer[Exchange]):
    turn = TurnSerializer()
    attachments = AttachmentSerializer(many=True)
    entries = ConversationEntrySerializer(many=True)
    draft = serializers.CharField(help_text="What the model is writing now.")
    changes = ConversationEntrySerializer(
        many=True, help_text="The writes that happened, or may have. Its tasks' too."
    )


class ConversationSerializer(serializers.Serializer[dict[str, Any]]):
    session = SessionSerializer()
    exchanges = ExchangeSerializer(many=True, help_text="Those that you may see, oldest first.")
    earlier = serializers.UUIDField(allow_null=True, help_text="The `turn` of the page before.")
    later = serializers.UUIDField(allow_null=True, help_text="The `turn` of the page after.")


class SessionFilters(FilterSet):  # type: ignore[misc]
    agent = CharFilter("agent__name")
    key = CharFilter(strip=False)
    owner = CharFilter("owner__username")


class FollowUp(Body):
    message = Text(default="", allow_blank=True)
    input = Object(default=dict, help_text="A playbook's form, or a model's `attachments`.")
    wait = Switch(default=False, help_text="Queue behind a pending approval.")
    replaces = serializers.UUIDField(required=False, help_text="The turn to cancel in its favour.")
    seen_seq = Whole(required=False, help_text="That turn's `last_seq`, as you read it.")


@extend_schema_view(
    get=extend_schema(
        operation_id="list_sessions",
        summary="List the sessions in which you may see a turn, newest first",
        description="Without those of tasks and replays.",
    )
)
class SessionList(ListEndpoint):
    queryset = SessionContext.objects.none()
    serializer_class = SessionSerializer
    filterset_class = SessionFilters

    def get_queryset(self) -> QuerySet[SessionContext]:
        replays = AgentTurn.objects.filter(session=OuterRef("pk"), is_replay=True)
        asked_for = visible_sessions(self.user).filter(~Exists(replays), root=None)
        return asked_for.order_by("-created_at", "-id")


class SessionDetail(Endpoint):
    @extend_schema(
        operation_id="get_session",
        summary="Read a session as a conversation",
        parameters=[
            OpenApiParameter("turn", UUID, description="Give the page with this turn on it.")
        ],
        responses=ConversationSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        session = find_session(id, self.user)
        page = transcript(session, self.user, having=_turn_asked_for(request))
        context = seen_by(self.user, [each.turn for each in page.exchanges])
        conversation = {"session": session, **vars(page)}
        return Response(ConversationSerializer(conversation, context=context).data)


class SendFollowUp(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="follow_up",
        summary="Follow up in a session of your own",
        description="While an approval is pending it needs `wait`, or `replaces` and `seen_seq`.",
        parameters=[
            OpenApiParameter(
                KEY_HEADER, location="header", description="Makes the call safe to repeat."
            )
        ],
        request=FollowUp,
        responses={
            202: OpenApiResponse(TurnDetailSerializer, "The new turn."),
            200: OpenApiResponse(TurnDetailSerializer, "The first turn that had this key."),
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        body = self.read(FollowUp)
        replaces = _replaced(body)
        with faults_within("input", but={"message", KEY_HEADER} - body["input"].keys()):
            submission = follow_up(
                id,
                actor=self.user,
                message=body["message"],
                input=body["input"],
                idempotency_key=request.headers.get(KEY_HEADER, ""),
                wait=body["wait"],
                replaces=replaces,
            )
        note_caller(submission, request.headers.get("traceparent", ""))
        return Response(
            in_detail(submission.turn, self.user),
            status=202 if submission.is_new else 200,
            headers={"Location": reverse("api:turn", args=[submission.turn.pk])},
        )


def _turn_asked_for(request: Request) -> UUID | None:
    asked = read_query(request, ["turn"])
    try:
        return UUID(asked["turn"]) if asked else None
    except ValueError:
        raise Invalid.field("turn", _("Give the id of a turn.")) from None


def _replaced(body: dict[str, Any]) -> Seen | None:
    if ("replaces" in body) != ("seen_seq" in body):
        raise Invalid.field("seen_seq", _("Give `replaces` and `seen_seq` together."))
    if "replaces" in body and body["wait"]:
        raise Invalid.field("wait", _("Either wait or replace, not both."))
    return Seen(body["replaces"], body["seen_seq"]) if "replaces" in body else None


urlpatterns = [
    path("sessions", SessionList.as_view()),
    path("sessions/<uuid:id>", SessionDetail.as_view()),
    path("sessions/<uuid:id>/follow-ups", SendFollowUp.as_view()),
]
