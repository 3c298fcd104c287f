from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import StoredJson
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body
from approvals.models import Scope
from tools.base.errors import NotFound
from turns.actions.retry_job import retry_job, visible_jobs
from turns.models import BackgroundJob, JobStatus


class JobSerializer(serializers.Serializer[BackgroundJob]):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    title = serializers.CharField()
    status = serializers.ChoiceField(JobStatus.choices)
    attempts = serializers.IntegerField()
    done = serializers.IntegerField()
    total = serializers.IntegerField(allow_null=True)
    result = StoredJson(source="result_text")
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, job: BackgroundJob) -> str:
        return reverse("admin:job", args=[job.pk])


class JobDetailSerializer(JobSerializer):
    report = serializers.ListField(
        child=serializers.DictField(),
        help_text="A row for each thing that it did. Of a bulk action: `turn`, `done`, `message`.",
    )


class JobFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(JobStatus)


@extend_schema_view(
    get=extend_schema(operation_id="list_jobs", summary="List the background jobs, newest first")
)
class JobList(ListEndpoint):
    queryset = BackgroundJob.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilters

    def get_queryset(self) -> QuerySet[BackgroundJob]:
        return (
            visible_jobs(self.user)
            .defer("arguments_text", "report_text")
            .order_by("-created_at", "-id")
        )


class JobDetail(Endpoint):
    @extend_schema(
        operation_id="get_job", summary="Read a job, with its report", responses=JobDetailSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        job = visible_jobs(self.user).filter(pk=id).first()
        if job is None:
            raise NotFound("There is no such job.")
        return Response(JobDetailSerializer(job).data)


class RetryJob(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="retry_job",
        summary="Retry a failed job from where it stopped",
        request=None,
        responses=JobDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(JobDetailSerializer(retry_job(id, actor=self.user)).data)
