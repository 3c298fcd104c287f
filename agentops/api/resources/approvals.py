from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.urls import reverse
from django_filters.rest_framework import CharFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_within
from agentops.api.fields import ChoiceOrNull, Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Object, Text
from approvals.models import ApprovalDecision, ApprovalRequest, Cause, RequestStatus, Scope, Verdict
from approvals.models.request import RequestQuerySet
from approvals.requests.visibility import visible_requests
from tools.declaration.modes import Mode
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.lookups import find_request
from turns.actions.recheck import recheck
from turns.actions.reject import reject


class DecisionSerializer(serializers.Serializer[ApprovalDecision]):
    reviewer = Username()
    verdict = serializers.ChoiceField(Verdict.choices)
    reason = serializers.CharField()
    at = serializers.DateTimeField(source="created_at")


class RequestSerializer(serializers.Serializer[ApprovalRequest]):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    turn = serializers.UUIDField(source="link.turn_id")
    item = serializers.UUIDField(source="link.item_id")
    status = serializers.ChoiceField(RequestStatus.choices, source="current_status")
    tool = serializers.CharField()
    mode = serializers.ChoiceField(Mode.choices)
    arguments = serializers.DictField(help_text="Exactly what will run.")
    facts = serializers.DictField(help_text="The outside facts that an approval depends on.")
    action_hash = serializers.CharField(help_text="Send it back with your decision.")
    summary = serializers.CharField()
    target = serializers.CharField()
    amount = serializers.CharField()
    currency = serializers.CharField()
    irreversible = serializers.BooleanField()
    requester = Username()
    editor = Username(allow_null=True)
    replaces = serializers.UUIDField(source="replaces_id", allow_null=True)
    cause = ChoiceOrNull(Cause, help_text="Why it replaces an earlier request.")
    decisions = DecisionSerializer(many=True)
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    closed_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, request: ApprovalRequest) -> str:
        return reverse("admin:request", args=[request.pk])


class RequestFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(RequestStatus, method="with_status")
    turn = UUIDFilter("link__turn_id")
    tool = CharFilter()
    requester = CharFilter("requester__username")

    def with_status(self, requests: RequestQuerySet, name: str, status: str) -> RequestQuerySet:
        return requests.with_status(status)


class Approval(Body):
    action_hash = Text(help_text="The hash of the request that you reviewed.")


class Rejection(Approval):
    reason = Text(help_text="The agent and the requester are told.")
    then = serializers.ChoiceField(
        ["revise", "stop"],
        default="revise",
        error_messages={"invalid_choice": "Use revise or stop."},
        help_text="Whether the agent may revise its plan, or the turn ends.",
    )


class Replacement(Approval):
    arguments = Object(help_text="All the arguments, not only those that change.")


@extend_schema_view(
    get=extend_schema(
        operation_id="list_requests", summary="List the requests that you may see, newest first"
    )
)
class RequestList(ListEndpoint):
    queryset = ApprovalRequest.objects.none()
    serializer_class = RequestSerializer
    filterset_class = RequestFilters

    def get_queryset(self) -> QuerySet[ApprovalRequest]:
        decisions = Prefetch("decisions", ApprovalDecision.objects.select_related("reviewer"))
        requests = visible_requests(self.user).order_by("-created_at", "-id")
        return requests.select_related("link", "requester", "editor").prefetch_related(decisions)


class RequestDetail(Endpoint):
    @extend_schema(
        operation_id="get_request", summary="Read a request", responses=RequestSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(RequestSerializer(find_request(id, self.user)).data)


class Approve(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="approve",
        summary="Approve this exact action",
        request=Approval,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        approved = approve(id, reviewer=self.user, seen_hash=self.read(Approval)["action_hash"])
        return Response(RequestSerializer(approved).data)


class Reject(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="reject",
        summary="Reject an action",
        request=Rejection,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        body = self.read(Rejection)
        rejected = reject(
            id,
            reviewer=self.user,
            seen_hash=body["action_hash"],
            reason=body["reason"],
            stop=body["then"] == "stop",
        )
        return Response(RequestSerializer(rejected).data)


class Edit(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="edit",
        summary="Replace an action's arguments",
        description="The answer is the new request, which another reviewer must approve.",
        request=Replacement,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        body = self.read(Replacement)
        with faults_within("arguments"):
            replacement = edit(
                id, reviewer=self.user, seen_hash=body["action_hash"], arguments=body["arguments"]
            )
        return Response(RequestSerializer(replacement).data)


class Recheck(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="recheck",
        summary="Have a worker read the facts again",
        description="If they have changed, the request goes stale and a new one replaces it.",
        request=None,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(RequestSerializer(recheck(id, actor=self.user)).data)
