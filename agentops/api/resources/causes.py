"""Turns that are in trouble for the same reason."""

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage
from agentops.api.parsing import Body, Text, Whole, read_query
from agentops.api.resources.jobs import JobDetailSerializer
from approvals.models import Scope
from turns.actions.causes import SharedCause, act_on_all, causes
from turns.models import BackgroundJob, TurnStatus


class SharedCauseSerializer(serializers.Serializer[SharedCause]):
    status = serializers.ChoiceField(TurnStatus.choices)
    code = serializers.CharField(help_text="The turns' `error_code`.")
    source = serializers.CharField(help_text="The turns' `error_source`.")  # type: ignore[assignment]
    count = serializers.IntegerField()
    example = serializers.CharField(help_text="The `error` of one of them.")
    first_at = serializers.DateTimeField()
    last_at = serializers.DateTimeField()
    actions = serializers.ListField(
        child=serializers.CharField(), source="verbs", help_text="`retry`, `cancel` or both."
    )


class SharedCausesSerializer(serializers.Serializer[dict[str, object]]):
    results = SharedCauseSerializer(many=True)
    next = NoNextPage()


class Choice(Body):
    status = Text(help_text="With `code` and `source`, as the list of causes gives them.")
    code = Text()
    source = Text(allow_blank=True)  # type: ignore[assignment]
    reason = Text(allow_blank=True, help_text="It goes on each turn's timeline.")
    seen_last_at = serializers.DateTimeField(
        required=False, help_text="The cause's `last_at`. A turn that changed later is left alone."
    )
    seen_count = Whole(
        required=False, min_value=0, help_text="The cause's `count`. To take more is refused."
    )


class CauseList(Endpoint):
    @extend_schema(
        operation_id="list_causes",
        summary="List the 200 causes that most turns share",
        responses=SharedCausesSerializer,
    )
    def get(self, request: Request) -> Response:
        read_query(request)
        return Response(SharedCausesSerializer({"results": causes(self.user), "next": None}).data)


class RetryAll(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="retry_cause",
        summary="Retry the turns that share a cause",
        request=Choice,
        responses={202: JobDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        return _accepted(act_on_all("retry", actor=self.user, **self.read(Choice)))


class CancelAll(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="cancel_cause",
        summary="Cancel the turns that share a cause",
        request=Choice,
        responses={202: JobDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        return _accepted(act_on_all("cancel", actor=self.user, **self.read(Choice)))


def _accepted(job: BackgroundJob) -> Response:
    headers = {"Location": reverse("api:job", args=[job.pk])}
    return Response(JobDetailSerializer(job).data, status=202, headers=headers)
