from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.urls import path
from django_filters.rest_framework import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_named
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text, Whole
from approvals.models import Scope
from tools.base.errors import Invalid, NotFound
from turns.models.retention import Erasure, LegalHold
from turns.retention import erasing
from turns.retention.blockers import Blocker
from turns.retention.holds import place_hold, release_hold
from turns.retention.lookups import person_named, require_admin
from turns.retention.settings import RetentionSettings

FOR_GOOD = "It is kept for good, so quote no content."
ERASING = (
    "200 once all is erased, and 202 if a worker has yet to finish. 409 with the code of the "
    "first blocker, `nothing_to_erase` or `erasure_grew`."
)


class LifetimesSerializer(serializers.Serializer[RetentionSettings]):
    artifact_days = serializers.FloatField(allow_null=True, help_text="Null: no limit.")
    memory_days = serializers.FloatField(allow_null=True)
    session_days = serializers.FloatField(allow_null=True)


class HoldSerializer(serializers.Serializer[LegalHold]):
    id = serializers.UUIDField()
    session_id = serializers.UUIDField(allow_null=True)
    person = Username(allow_null=True)
    reason = serializers.CharField()
    placed_by = Username()
    created_at = serializers.DateTimeField()
    released_by = Username(allow_null=True)
    released_at = serializers.DateTimeField(allow_null=True, help_text="Null while it is in force.")


class ErasureSerializer(serializers.Serializer[Erasure]):
    id = serializers.UUIDField()
    session_id = serializers.UUIDField(allow_null=True)
    person = Username(allow_null=True)
    reason = serializers.CharField()
    actor = Username(allow_null=True, help_text="Null for a lifetime, or a command.")
    is_expiry = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(source="finished_at", allow_null=True)


class ErasureBlockerSerializer(serializers.Serializer[Blocker]):
    code = serializers.CharField()
    detail = serializers.CharField(source="message")


class ErasurePreviewSerializer(serializers.Serializer[erasing.Preview]):
    counts = serializers.SerializerMethodField(help_text="What would go, by kind.")
    blockers = ErasureBlockerSerializer(many=True)

    def get_counts(self, found: erasing.Preview) -> dict[str, int]:
        return {each.kind: each.count for each in found.counts}


class Holding(Body):
    session_id = Text(
        source="session",
        default="",
        help_text="Its id, or the id or reference of one of its turns.",
    )
    person = Text(default="", help_text="A username, in place of a session.")
    reason = Text(help_text=FOR_GOOD)


class Erasing(Body):
    reason = Text(help_text=FOR_GOOD)
    seen_turns = Whole(required=False, min_value=0, help_text="Refuse if there are more by now.")


def _status_filter(time: str, *, without: str, dated: str) -> ChoiceFilter:
    return ChoiceFilter(
        choices=[(without, without), (dated, dated)],
        method=lambda rows, _name, status: rows.filter(**{f"{time}__isnull": status == without}),
        error_messages={"invalid_choice": f"Use {without} or {dated}."},
    )


class HoldFilters(FilterSet):  # type: ignore[misc]
    status = _status_filter("released_at", without="in_force", dated="released")


class ErasureFilters(FilterSet):  # type: ignore[misc]
    status = _status_filter("finished_at", without="unfinished", dated="finished")


class Lifetimes(Endpoint):
    @extend_schema(
        operation_id="get_retention", summary="Get the lifetimes", responses=LifetimesSerializer
    )
    def get(self, request: Request) -> Response:
        require_admin(self.user)
        return Response(LifetimesSerializer(settings.RETENTION).data)


@extend_schema_view(
    get=extend_schema(operation_id="list_holds", summary="List the legal holds, newest first")
)
class HoldList(ListEndpoint):
    post_scope = Scope.ADMIN

    queryset = LegalHold.objects.none()
    serializer_class = HoldSerializer
    filterset_class = HoldFilters

    def get_queryset(self) -> QuerySet[LegalHold]:
        require_admin(self.user)
        holds = LegalHold.objects.visible_to(self.user).order_by("-created_at", "-id")
        return holds.select_related("person", "placed_by", "released_by")

    @extend_schema(
        operation_id="place_hold",
        summary="Place a legal hold on a session or a person",
        description="The same subject and reason again answer with the same hold.",
        request=Holding,
        responses={200: HoldSerializer},
    )
    def post(self, request: Request) -> Response:
        body = self.read(Holding)
        with faults_named(session="session_id"):
            return Response(HoldSerializer(place_hold(actor=self.user, **body)).data)


class Release(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="release_hold",
        summary="Release a legal hold",
        request=None,
        responses=HoldSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(HoldSerializer(release_hold(id, actor=self.user)).data)


@extend_schema_view(
    get=extend_schema(operation_id="list_erasures", summary="List the erasures, newest first")
)
class ErasureList(ListEndpoint):
    queryset = Erasure.objects.none()
    serializer_class = ErasureSerializer
    filterset_class = ErasureFilters

    def get_queryset(self) -> QuerySet[Erasure]:
        require_admin(self.user)
        erasures = Erasure.objects.visible_to(self.user).select_related("person", "actor")
        return erasures.order_by("-entry")


class SessionErasure(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="preview_session_erasure",
        summary="See what erasing a session would take, and what blocks it",
        responses=ErasurePreviewSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        found = erasing.preview(erasing.session_extent(id, self.user))
        return Response(ErasurePreviewSerializer(found).data)

    @extend_schema(
        operation_id="erase_session",
        summary="Erase a session's content",
        description=ERASING,
        request=Erasing,
        responses={200: ErasureSerializer, 202: ErasureSerializer},
    )
    def post(self, request: Request, id: UUID) -> Response:
        return _answer(erasing.erase_session(id, actor=self.user, **self.read(Erasing)))


class PersonErasure(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="preview_person_erasure",
        summary="See what erasing a person's content would take, and what blocks it",
        responses=ErasurePreviewSerializer,
    )
    def get(self, request: Request, username: str) -> Response:
        found = erasing.preview(erasing.person_extent(self._id_of(username), self.user))
        return Response(ErasurePreviewSerializer(found).data)

    @extend_schema(
        operation_id="erase_person",
        summary="Erase a person's content",
        description=ERASING,
        request=Erasing,
        responses={200: ErasureSerializer, 202: ErasureSerializer},
    )
    def post(self, request: Request, username: str) -> Response:
        asked = self.read(Erasing)
        return _answer(erasing.erase_person(self._id_of(username), actor=self.user, **asked))

    def _id_of(self, username: str) -> int:
        try:
            return person_named(username, self.user).pk
        except Invalid as fault:  # It is in the path, so no field is at fault.
            raise NotFound(fault.fields[0].message) from None


def _answer(erasure: Erasure) -> Response:
    return Response(ErasureSerializer(erasure).data, status=200 if erasure.finished_at else 202)


urlpatterns = [
    path("retention", Lifetimes.as_view()),
    path("retention/holds", HoldList.as_view()),
    path("retention/holds/<uuid:id>/release", Release.as_view()),
    path("retention/erasures", ErasureList.as_view()),
    path("retention/sessions/<uuid:id>/erasure", SessionErasure.as_view()),
    path("retention/people/<str:username>/erasure", PersonErasure.as_view()),
]
