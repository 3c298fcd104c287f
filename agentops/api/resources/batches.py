from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpResponseBase
from django.urls import path
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import StoredJson, Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Object, Text, Whole
from agentops.api.resources.batch_previews import BatchPreviewSerializer
from agentops.api.resources.uploads import MULTIPART, ONE_FILE, received_file
from agentops.presenting import batches as downloads
from approvals.models import ApiToken, Scope
from tools.base.secrets import masked
from turns.batches import progress
from turns.batches.drafts import arrange_batch, discard_batch, upload_batch
from turns.batches.lookups import find_batch, visible_batches
from turns.batches.preview import preview_of
from turns.batches.starting import start_batch
from turns.batches.steering import cancel_batch, retry_batch
from turns.models.batch import Batch, BatchEntry, BatchRow

Method = TypeVar("Method", bound=Callable[..., Response])

CSV_FILE = {(200, "text/csv"): OpenApiTypes.STR}


class BatchEntrySerializer(serializers.Serializer[BatchEntry]):
    verb = serializers.CharField(help_text="started, retried, cancelled or stopped")
    actor = Username(allow_null=True)
    reason = serializers.CharField()
    stop_cause = serializers.CharField()
    row_count = serializers.IntegerField()
    at = serializers.DateTimeField(source="created_at")


class BatchSerializer(serializers.Serializer[progress.Progress]):
    id = serializers.UUIDField(source="batch.pk")
    reference = serializers.CharField(source="batch.reference")
    agent = serializers.CharField(source="batch.agent.name")
    owner = Username(source="batch.owner")
    file_name = serializers.CharField(source="batch.file_name")
    status = serializers.CharField(help_text=", ".join(progress.BatchStatus.values))
    stop_cause = serializers.CharField(source="batch.stop_cause", help_text="Empty unless stopped.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Rows, by status.")
    history = BatchEntrySerializer(many=True, source="batch.entries")
    created_at = serializers.DateTimeField(source="batch.created_at")
    started_at = serializers.DateTimeField(source="batch.started_at", allow_null=True)


class BatchRowSerializer(serializers.Serializer[BatchRow]):
    number = serializers.IntegerField(help_text="In the file.")
    status = serializers.CharField(help_text=", ".join(progress.RowStatus.values))
    message = serializers.CharField()
    input = StoredJson(source="input_text")
    turn = serializers.UUIDField(source="turn_id", allow_null=True)
    error = serializers.SerializerMethodField()

    def get_error(self, row: BatchRow) -> str:
        return masked(progress.error_of(row))


class BatchArrangement(Body):
    sheet = Text(required=False, allow_blank=True)
    header_row = Whole(required=False, help_text="0 if there is none.")
    columns = Object(child=Text(allow_blank=True), required=False, help_text="Field to letter.")
    fixed = Object(child=Text(allow_blank=True), required=False, help_text="Field to value.")
    answers = Object(child=Text(), required=False, help_text="Question's key to option.")


class BatchReason(Body):
    reason = Text(default="", allow_blank=True)


class BatchStart(BatchReason):
    seen_digest = Text(help_text="Of the preview that you checked.")
    errors = Text(default="", help_text="`skip`, if there are any.")  # type: ignore[assignment]
    duplicates = Text(default="", help_text="`skip` or `include`, if there are any.")
    repeats = Text(default="", help_text="`skip` or `include`, if any rows already ran.")


def _presented(batches: Sequence[Batch]) -> Any:
    prefetch_related_objects(batches, "entries__actor")
    return BatchSerializer(progress.progress_of(batches), many=True).data  # type: ignore[arg-type]


def _answer(batch: Batch, status: int = 200) -> Response:
    return Response(_presented([batch])[0], status=status)


class BatchFilters(FilterSet):  # type: ignore[misc]
    agent = CharFilter("agent__name")


class BatchList(ListEndpoint):
    queryset = Batch.objects.none()
    serializer_class = BatchSerializer
    filterset_class = BatchFilters

    @extend_schema(operation_id="list_batches", summary="List batches, newest first")
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        batches = self.filter_queryset(visible_batches(self.user).order_by("-created_at", "-id"))
        return self.get_paginated_response(_presented(self.paginate_queryset(batches) or []))


class UploadBatch(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="upload_batch",
        summary="Upload a CSV or XLSX file as a draft",
        request={MULTIPART: ONE_FILE},
        responses={201: BatchSerializer},
    )
    def post(self, request: Request, agent: str) -> Response:
        return _answer(upload_batch(agent, received_file(request), actor=self.user), 201)


class BatchTemplate(Endpoint):
    @extend_schema(
        operation_id="get_batch_template", summary="An agent's columns", responses=CSV_FILE
    )
    def get(self, request: Request, agent: str) -> HttpResponseBase:
        return downloads.template(request._request, self.user, agent)


class BatchDetail(Endpoint):
    @extend_schema(operation_id="get_batch", summary="Read a batch", responses=BatchSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return _answer(find_batch(id, self.user))


class BatchPreview(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="preview_batch", summary="Preview a draft", responses=BatchPreviewSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(BatchPreviewSerializer(preview_of(find_batch(id, self.user))).data)

    @extend_schema(
        operation_id="arrange_batch",
        summary="Change how a draft is read",
        description="What you leave out stays. With another sheet or header row, the columns are "
        "guessed anew.",
        request=BatchArrangement,
        responses=BatchPreviewSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        batch = arrange_batch(id, actor=self.user, **self.read(BatchArrangement))
        return Response(BatchPreviewSerializer(preview_of(batch)).data)


def _verb(name: str, summary: str, body: type[Body]) -> Callable[[Method], Method]:
    return extend_schema(
        operation_id=name, summary=summary, request=body, responses=BatchSerializer
    )


class StartBatch(Endpoint):
    post_scope = Scope.SUBMIT

    @_verb("start_batch", "Start what a preview showed", BatchStart)
    def post(self, request: Request, id: UUID) -> Response:
        return _answer(start_batch(id, actor=self.user, **self.read(BatchStart)))


class DiscardBatch(Endpoint):
    post_scope = Scope.SUBMIT

    @extend_schema(
        operation_id="discard_batch", summary="Delete a draft", request=None, responses={204: None}
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        discard_batch(id, actor=self.user)
        return Response(status=204)


class CancelBatch(Endpoint):
    post_scope = Scope.SUBMIT

    @_verb("cancel_batch", "Cancel a batch's unfinished rows", BatchReason)
    def post(self, request: Request, id: UUID) -> Response:
        return _answer(cancel_batch(id, actor=self.user, **self.read(BatchReason)))


class RetryBatch(Endpoint):
    post_scope = Scope.SUBMIT

    @_verb("retry_batch", "Retry the failed rows that you may", BatchReason)
    def post(self, request: Request, id: UUID) -> Response:
        may_resume = isinstance(request.auth, ApiToken) and Scope.OPERATE in request.auth.scopes
        given = self.read(BatchReason)
        return _answer(retry_batch(id, actor=self.user, may_resume=may_resume, **given))


class BatchRowFilters(FilterSet):  # type: ignore[misc]
    status = choice_filter(progress.RowStatus, method="having")

    def having(self, rows: QuerySet[BatchRow], name: str, status: str) -> QuerySet[BatchRow]:
        return progress.having(status, rows)


@extend_schema_view(get=extend_schema(operation_id="list_batch_rows", summary="List its rows"))
class BatchRowList(ListEndpoint):
    queryset = BatchRow.objects.none()
    serializer_class = BatchRowSerializer
    filterset_class = BatchRowFilters

    def get_queryset(self) -> QuerySet[BatchRow]:
        return progress.rows_of(find_batch(self.kwargs["id"], self.user))


class BatchResults(Endpoint):
    @extend_schema(operation_id="get_batch_results", summary="Download results", responses=CSV_FILE)
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        return downloads.results(request._request, self.user, id)


urlpatterns = [
    path("batches", BatchList.as_view()),
    path("batches/new/<str:agent>", UploadBatch.as_view()),
    path("batches/new/<str:agent>/template", BatchTemplate.as_view()),
    path("batches/<uuid:id>", BatchDetail.as_view()),
    path("batches/<uuid:id>/preview", BatchPreview.as_view()),
    path("batches/<uuid:id>/start", StartBatch.as_view()),
    path("batches/<uuid:id>/discard", DiscardBatch.as_view()),
    path("batches/<uuid:id>/cancel", CancelBatch.as_view()),
    path("batches/<uuid:id>/retry", RetryBatch.as_view()),
    path("batches/<uuid:id>/rows", BatchRowList.as_view()),
    path("batches/<uuid:id>/results", BatchResults.as_view()),
]
