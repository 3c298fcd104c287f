from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.urls import reverse
from django_filters.rest_framework import CharFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_within
from agentops.api.fields import ChoiceOrNull, Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Object, Text
from agentops.presenting.decision.progress import PROGRESS
from approvals.models import (
    ApprovalDecision,
    ApprovalRequest,
    ApprovalStage,
    Cause,
    RequestStatus,
    Scope,
    Seat,
    Verdict,
)
from approvals.models.request import RequestQuerySet
from approvals.requests.eligibility import approvers
from approvals.requests.visibility import visible_requests
from tools.declaration.modes import Mode
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.lookups import find_request
from turns.actions.provenance import Provenance, Trace, provenance
from turns.actions.recheck import recheck
from turns.actions.reject import reject


class DecisionSerializer(serializers.Serializer[ApprovalDecision]):
    reviewer = Username()
    verdict = serializers.ChoiceField(Verdict.choices)
    reason = serializers.CharField()
    at = serializers.DateTimeField(source="created_at")


class SeatSerializer(serializers.Serializer[Seat]):
    reviewer = Username()
    counts_as = Username(source="person", help_text="The reviewer, or whom they stood in for.")
    at = serializers.DateTimeField(source="decision.created_at")


class StageSerializer(serializers.Serializer[ApprovalStage]):
    track = serializers.IntegerField(help_text="Each rule is a track. All must be met.")
    position = serializers.IntegerField(help_text="A track's stages open in this order.")
    rule = serializers.CharField()
    reviewers = serializers.CharField(source="group", allow_null=True, help_text="Null: anyone.")
    quorum = serializers.IntegerField()
    approvals = SeatSerializer(source="seats", many=True)
    opened_at = serializers.DateTimeField(allow_null=True)
    met_at = serializers.DateTimeField(allow_null=True)
    escalates_to = serializers.CharField(allow_null=True)
    escalates_at = serializers.DateTimeField(allow_null=True)
    escalated_at = serializers.DateTimeField(allow_null=True)


class MatchedRuleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.IntegerField()


class TraceSerializer(serializers.Serializer[Trace]):
    argument = serializers.CharField(source="place")
    value = serializers.CharField()
    turn = serializers.UUIDField(source="source.turn_id", allow_null=True)
    item = serializers.UUIDField(source="source.pk", allow_null=True)
    webhook = serializers.CharField(allow_null=True, help_text="If its payload is the source.")
    excerpt = serializers.CharField(
        allow_null=True, help_text="Null, with turn and item, if you may not see that turn."
    )


class ProvenanceSerializer(serializers.Serializer[Provenance]):
    traces = TraceSerializer(
        many=True,
        help_text="Values that untrusted content holds, and the requester never wrote. "
        "A hint, not a proof.",
    )
    is_partial = serializers.BooleanField(help_text="There was too much to compare it all.")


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
    rules = serializers.SerializerMethodField(help_text="That asked for review, or allowed it.")
    is_allowed_by_rule = serializers.SerializerMethodField(
        help_text="If so, no person approved it."
    )
    is_trifecta = serializers.BooleanField(source="terms.is_trifecta")
    fresh_login_seconds = serializers.FloatField(
        source="terms.fresh_login_seconds",
        allow_null=True,
        help_text="If it is set, approve in the console.",
    )
    stages = StageSerializer(many=True)
    owner = Username(allow_null=True, help_text="Null while pending: an operator has it.")
    is_claimed = serializers.BooleanField()
    remind_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    closed_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, request: ApprovalRequest) -> str:
        return reverse("admin:request", args=[request.pk])

    @extend_schema_field(MatchedRuleSerializer(many=True))
    def get_rules(self, request: ApprovalRequest) -> list[dict[str, object]]:
        return [{"name": name, "version": version} for name, version in request.terms.rules]

    def get_is_allowed_by_rule(self, request: ApprovalRequest) -> bool:
        return not request.terms.tracks


class RequestDetailSerializer(RequestSerializer):
    approvers = serializers.SerializerMethodField(help_text="Who can approve it now.")
    provenance = serializers.SerializerMethodField()
    preview = serializers.SerializerMethodField(
        help_text="What the tool drew from these arguments and facts. Each part has a `title` and "
        "a `kind`: record, diff, patch, mail, table, pdf or problem. "
        "A mail's `html` is not sanitized."
    )

    def get_preview(self, request: ApprovalRequest) -> list[dict[str, Any]]:
        parts = request.preview.parts if hasattr(request, "preview") else []
        for page in (page for part in parts for page in part.get("pages", [])):
            page["picture"] = reverse("api:artifact", args=[page["picture"]])
        return parts

    def get_approvers(self, request: ApprovalRequest) -> list[str]:
        return [each.username for each in approvers(request)] if request.is_pending else []

    @extend_schema_field(ProvenanceSerializer)
    def get_provenance(self, request: ApprovalRequest) -> dict[str, Any]:
        return ProvenanceSerializer(provenance(request, self.context["viewer"])).data


class RequestFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(RequestStatus, method="with_status")
    turn = UUIDFilter("link__turn_id")
    tool = CharFilter()
    requester = CharFilter("requester__username")

    def with_status(self, requests: RequestQuerySet, name: str, status: str) -> RequestQuerySet:
        return requests.with_status(status)


class Approval(Body):
    action_hash = Text(help_text="The hash of the request that you reviewed.")


class Grounds(Body):
    reason = Text(help_text="The agent and the requester are told.")
    then = serializers.ChoiceField(
        ["revise", "stop"],
        default="revise",
        error_messages={"invalid_choice": "Use revise or stop."},
        help_text="Whether the agent may revise its plan, or the turn ends.",
    )


class Rejection(Approval, Grounds):
    pass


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
        requests = requests.select_related("link", "requester", "editor", "owner")
        return requests.prefetch_related(decisions, *PROGRESS)


class RequestDetail(Endpoint):
    @extend_schema(
        operation_id="get_request", summary="Read a request", responses=RequestDetailSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        prefetch_related_objects([asked := find_request(id, self.user)], *PROGRESS)
        return Response(RequestDetailSerializer(asked, context={"viewer": self.user}).data)


class Approve(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="approve_request",
        summary="Approve this exact action",
        description="The request stays pending until every stage has its approvals.",
        request=Approval,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        approved = approve(id, reviewer=self.user, seen_hash=self.read(Approval)["action_hash"])
        return Response(RequestSerializer(approved).data)


class Reject(Endpoint):
    post_scope = Scope.DECIDE

    @extend_schema(
        operation_id="reject_request",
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
        operation_id="edit_request",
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
        operation_id="recheck_request",
        summary="Have a worker read the facts again",
        description="If they have changed, the request goes stale and a new one replaces it.",
        request=None,
        responses=RequestSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(RequestSerializer(recheck(id, actor=self.user)).data)
