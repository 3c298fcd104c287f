from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import URLPattern, path
from django_filters.rest_framework import CharFilter, ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Switch, Text, Whole
from agentops.presenting.memories import Row, listed_for, matching, rows_of
from approvals.models import ApiToken, Scope
from approvals.people.tokens import require_scope
from turns.actions.memories import add_memory, correct_memory, find_memory, remove_memory
from turns.models.memory import Memory, MemoryScope

SHARED_SCOPE = "For a shared memory, the token also needs the scope `operate`."


class MemorySerializer(serializers.Serializer[Row]):
    id = serializers.UUIDField(source="memory.id")
    agent = serializers.CharField(source="memory.agent.name")
    scope = serializers.ChoiceField(MemoryScope.choices, source="memory.scope")
    text = serializers.CharField(source="memory.text")
    labels = serializers.ListField(child=serializers.CharField(), source="memory.labels")
    author = Username(allow_null=True, help_text="Null if you may not know.")
    turn = serializers.UUIDField(
        source="turn_id", allow_null=True, help_text="Null if there is none that you may see."
    )
    is_corrected = serializers.BooleanField(source="memory.is_corrected")
    version = serializers.IntegerField(source="memory.revision")
    may_change = serializers.BooleanField()
    created_at = serializers.DateTimeField(source="memory.created_at")
    written_at = serializers.DateTimeField(source="memory.written_at")
    expires_at = serializers.DateTimeField(source="memory.ends_at", allow_null=True)


class MemoryFilters(FilterSet):  # type: ignore[misc]
    q = CharFilter(method="with_words", max_length=200, help_text="Words that it must all hold.")
    agent = CharFilter("agent__name")
    scope = choice_filter(MemoryScope, method="with_scope")
    label = ChoiceFilter(
        choices=[("private", "Private"), ("untrusted", "Untrusted")],
        method="with_label",
        error_messages={"invalid_choice": "Use private or untrusted."},
    )

    def with_words(self, memories: QuerySet[Memory], name: str, words: str) -> QuerySet[Memory]:
        return memories.filter(matching(words))

    def with_scope(self, memories: QuerySet[Memory], name: str, scope: str) -> QuerySet[Memory]:
        return memories.filter(user__isnull=scope == MemoryScope.SHARED)

    def with_label(self, memories: QuerySet[Memory], name: str, label: str) -> QuerySet[Memory]:
        return memories.filter(**{f"is_{label}": True})


class NewMemory(Body):
    agent = Text()
    text = Text()
    scope = serializers.ChoiceField(
        MemoryScope.choices,
        default=MemoryScope.OWN.value,
        error_messages={"invalid_choice": "Use own or shared."},
    )
    private = Switch(default=True, help_text="Whether it gets that label.")
    expires_at = serializers.DateTimeField(required=False, allow_null=True)


class MemoryCorrection(Body):
    seen_version = Whole(help_text="The `version` that you read. If it has changed since: 409.")
    text = Text(required=False)
    private = Switch(required=False, help_text="False takes no label off.")
    expires_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text="Null: as long as the installation allows."
    )


class MemoryEndpoint(Endpoint):
    post_scope = Scope.SUBMIT

    def check_scope(self, scope: str) -> None:
        if scope == MemoryScope.SHARED and isinstance(token := self.request.auth, ApiToken):
            require_scope(token, Scope.OPERATE)

    def present(self, memory: Memory, status: int = 200) -> Response:
        return Response(MemorySerializer(rows_of([memory], self.user)[0]).data, status=status)


@extend_schema_view(
    get=extend_schema(
        operation_id="list_memories",
        summary="List your own memories and the shared ones that you may see, newest first",
    )
)
class MemoryList(MemoryEndpoint, ListEndpoint):
    queryset = Memory.objects.none()
    serializer_class = MemorySerializer
    filterset_class = MemoryFilters

    def get_queryset(self) -> QuerySet[Memory]:
        return listed_for(self.user)

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return rows_of(super().paginate_queryset(queryset) or [], self.user)

    @extend_schema(
        operation_id="add_memory",
        summary="Add a memory",
        description=SHARED_SCOPE,
        request=NewMemory,
        responses={201: MemorySerializer},
    )
    def post(self, request: Request) -> Response:
        body = self.read(NewMemory)
        self.check_scope(body["scope"])
        return self.present(add_memory(actor=self.user, **body), 201)


class MemoryDetail(MemoryEndpoint):
    @extend_schema(operation_id="get_memory", summary="Get a memory", responses=MemorySerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return self.present(find_memory(id, self.user))


class Correct(MemoryEndpoint):
    @extend_schema(
        operation_id="correct_memory",
        summary="Correct a memory",
        description=f"What you leave out stays as it is. {SHARED_SCOPE}",
        request=MemoryCorrection,
        responses=MemorySerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        body = self.read(MemoryCorrection)
        self.check_scope(find_memory(id, self.user).scope)
        return self.present(correct_memory(id, actor=self.user, **body))


class Remove(MemoryEndpoint):
    @extend_schema(
        operation_id="remove_memory",
        summary="Remove a memory",
        description=SHARED_SCOPE,
        request=None,
        responses={204: None},
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        self.check_scope(find_memory(id, self.user).scope)
        remove_memory(id, actor=self.user)
        return Response(status=204)


urlpatterns: list[URLPattern] = [
    path("memories", MemoryList.as_view(), name="memories"),
    path("memories/<uuid:id>", MemoryDetail.as_view(), name="memory"),
    path("memories/<uuid:id>/correct", Correct.as_view(), name="correct_memory"),
    path("memories/<uuid:id>/remove", Remove.as_view(), name="remove_memory"),
]
