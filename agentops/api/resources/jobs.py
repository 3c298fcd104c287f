import json
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django_filters.rest_framework import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.filtering import choice_filter
from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import NotFound
from turns.models import BackgroundJob, JobStatus


class JobSerializer(serializers.Serializer[BackgroundJob]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    status = serializers.ChoiceField(JobStatus.choices)
    attempts = serializers.IntegerField()
    done = serializers.IntegerField()
    total = serializers.IntegerField(allow_null=True)
    result = serializers.SerializerMethodField()
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)

    @extend_schema_field(OpenApiTypes.ANY)
    def get_result(self, job: BackgroundJob) -> Any:
        return json.loads(job.result_text) if job.result_text else None


class JobFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(JobStatus)


def visible_jobs(user: User) -> QuerySet[BackgroundJob]:
    require_role(user, Role.OPERATOR, to="see background jobs")
    return BackgroundJob.objects.all()


@extend_schema_view(
    get=extend_schema(operation_id="list_jobs", summary="List the background jobs, newest first")
)
class JobList(ListEndpoint):
    queryset = BackgroundJob.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilters

    def get_queryset(self) -> QuerySet[BackgroundJob]:
        return visible_jobs(self.user).order_by("-created_at", "-id")


class JobDetail(Endpoint):
    @extend_schema(operation_id="get_job", summary="Read a job", responses=JobSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        job = visible_jobs(self.user).filter(pk=id).first()
        if job is None:
            raise NotFound("There is no such job.")
        return Response(JobSerializer(job).data)
