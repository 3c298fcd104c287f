from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet
from django.urls import path, reverse
from django_filters.rest_framework import CharFilter, FilterSet, UUIDFilter
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_named, faults_within
from agentops.api.fields import Cost, Dollars, StoredJson, Username
from agentops.api.filtering import choice_filter
from agentops.api.parsing import Body, Object, Switch, Text, Whole
from approvals.models import Scope
from tools.base.secrets import masked
from turns.evals import cases, lookups
from turns.evals.expectations import Expectations
from turns.evals.offers import offers_for
from turns.evals.runs import cancel_run, start_run
from turns.evals.scores import KINDS, Conclusion, Score, results_of, score_of, scores_of
from turns.evals.suggesting import suggest
from turns.models import AgentPlanItem, AgentTurn
from turns.models.evaluation import EvalCase, EvalResult, EvalRun, EvalSet, Trend, Verdict

LARGEST = 2**31 - 1
AS_IN_FILES = "The keys of `expect` in a case's file."


class EvalSetSerializer(serializers.Serializer[EvalSet]):
    id = serializers.UUIDField()
    agent = serializers.CharField(source="agent.name")
    name = serializers.CharField()
    case_count = serializers.IntegerField()


class EvalCaseSerializer(serializers.Serializer[EvalCase]):
    id = serializers.UUIDField()
    agent = serializers.CharField(source="set.agent.name")
    set = serializers.UUIDField(source="set_id")
    set_name = serializers.CharField(source="set.name")
    name = serializers.CharField()
    version = serializers.IntegerField(source="revision", help_text="Of what it expects.")
    turn = serializers.UUIDField(source="source_turn_id", allow_null=True)
    file = serializers.CharField(help_text="If it has one, it is read-only here.")
    expect = StoredJson(source="expectations_text", help_text=AS_IN_FILES)
    author = Username(allow_null=True)
    created_at = serializers.DateTimeField()


class EvalCaseDetailSerializer(EvalCaseSerializer):
    message = serializers.SerializerMethodField()
    input = StoredJson(source="input_text")

    def get_message(self, case: EvalCase) -> str:
        return masked(case.message)


class EvalCorrectionSerializer(serializers.Serializer[AgentPlanItem]):
    item = serializers.UUIDField(source="pk")
    tool = serializers.CharField()
    was_rejected = serializers.SerializerMethodField(help_text="Else it was edited.")

    def get_was_rejected(self, item: AgentPlanItem) -> bool:
        return item.error_code == "rejected"


class EvalOfferSerializer(serializers.Serializer[AgentTurn]):
    turn = serializers.UUIDField(source="pk")
    agent = serializers.CharField(source="version.agent.name")
    corrections = EvalCorrectionSerializer(many=True)
    ended_at = serializers.DateTimeField()


class EvalSuggestionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    expect = serializers.DictField(help_text=AS_IN_FILES)


class EvalRunSerializer(serializers.Serializer[Score]):
    id = serializers.UUIDField(source="run.pk")
    agent = serializers.CharField(source="run.set.agent.name")
    set = serializers.UUIDField(source="run.set_id")
    set_name = serializers.CharField(source="run.set.name")
    agent_version = serializers.IntegerField(source="run.version.number", help_text="0: a draft.")
    model = serializers.CharField(source="run.model", help_text="Empty: the version's own.")
    actor = Username(source="run.actor")
    conclusion = serializers.CharField(help_text=", ".join(Conclusion.values))
    counts = serializers.SerializerMethodField()
    cost = Cost()
    cost_change = Dollars("Over the cases that have a baseline.", allow_null=True)
    created_at = serializers.DateTimeField(source="run.created_at")
    ended_at = serializers.DateTimeField(source="run.ended_at", allow_null=True)
    url = serializers.SerializerMethodField()

    def get_counts(self, score: Score) -> dict[str, int]:
        return {name: getattr(score, name) for name in ("total", *KINDS, "regressions")}

    def get_url(self, score: Score) -> str:
        return reverse("admin:eval_run", args=[score.run.pk])


class EvalResultSerializer(serializers.Serializer[EvalResult]):
    case = serializers.UUIDField(source="case_id")
    name = serializers.CharField(source="case.name")
    verdict = serializers.CharField(help_text=", ".join(Verdict.values))
    trend = serializers.CharField(help_text=f"{', '.join(Trend.values)}, or empty if not judged.")
    is_regression = serializers.BooleanField()
    findings = serializers.ListField(child=serializers.CharField())
    replay = serializers.UUIDField(source="replay_id", allow_null=True, help_text="A turn.")
    compared_with = serializers.UUIDField(
        source="baseline.run_id", allow_null=True, help_text="A run."
    )
    cost = Cost()
    steps = serializers.IntegerField()


class NewEvalCase(Body):
    turn = serializers.UUIDField()
    set_name = Text(default=cases.FIRST_SET)
    name = Text(required=False)
    expect = Object(required=False, help_text=f"{AS_IN_FILES} By default, from the record.")
    with_history = Switch(default=True)


class EvalCaseChange(Body):
    seen_version = Whole(help_text="The `version` that you began from.")
    expect = Object(help_text=AS_IN_FILES)
    name = Text(required=False)


class NewEvalRun(Body):
    set = serializers.UUIDField()
    agent_version = Whole(
        source="version",
        required=False,
        min_value=1,
        max_value=LARGEST,
        help_text="Default: latest.",
    )
    draft = Whole(required=False, min_value=1, max_value=LARGEST, help_text="One of your own.")
    model = Text(default="", allow_blank=True)


class SetFilters(FilterSet):  # type: ignore[misc]
    agent = CharFilter("agent__name")


class InSetFilters(FilterSet):  # type: ignore[misc]
    agent = CharFilter("set__agent__name")
    set = UUIDFilter("set")


class ResultFilters(FilterSet):  # type: ignore[misc]
    verdict = choice_filter(Verdict)
    trend = choice_filter(Trend)


def _expectations(given: object) -> Expectations:
    with faults_within("expect"):
        return Expectations.read(given)


@extend_schema_view(get=extend_schema(operation_id="list_eval_sets", summary="List sets of cases"))
class SetList(ListEndpoint):
    queryset = EvalSet.objects.none()
    serializer_class = EvalSetSerializer
    filterset_class = SetFilters

    def get_queryset(self) -> QuerySet[EvalSet]:
        sets = lookups.visible_sets(self.user).annotate(case_count=Count("cases"))
        return sets.order_by("name", "id")


@extend_schema_view(
    get=extend_schema(operation_id="list_eval_offers", summary="List turns that were corrected")
)
class OfferList(ListEndpoint):
    queryset = AgentTurn.objects.none()
    serializer_class = EvalOfferSerializer

    def get_queryset(self) -> QuerySet[AgentTurn]:
        return offers_for(self.user)


class Suggestion(Endpoint):
    @extend_schema(
        operation_id="suggest_eval_case",
        summary="See what a case from this turn would expect",
        responses=EvalSuggestionSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        turn = cases.find_source(id, self.user)
        return Response({"name": cases.usual_name(turn), "expect": suggest(turn).written})


@extend_schema_view(get=extend_schema(operation_id="list_eval_cases", summary="List cases"))
class CaseList(ListEndpoint):
    post_scope = Scope.OPERATE
    queryset = EvalCase.objects.none()
    serializer_class = EvalCaseSerializer
    filterset_class = InSetFilters

    def get_queryset(self) -> QuerySet[EvalCase]:
        return lookups.visible_cases(self.user).defer(*lookups.CONTENT).order_by("name", "id")

    @extend_schema(
        operation_id="save_eval_case",
        summary="Save a turn as a case",
        request=NewEvalCase,
        responses={201: EvalCaseDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        body = self.read(NewEvalCase)
        expected = _expectations(body.pop("expect")) if "expect" in body else None
        case = cases.save_case(body.pop("turn"), actor=self.user, expectations=expected, **body)
        return Response(EvalCaseDetailSerializer(case).data, status=201)


class CaseDetail(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="get_eval_case", summary="Read a case", responses=EvalCaseDetailSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(EvalCaseDetailSerializer(lookups.find_case(id, self.user)).data)

    @extend_schema(
        operation_id="change_eval_case",
        summary="Replace what a case expects",
        request=EvalCaseChange,
        responses=EvalCaseDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        lookups.find_case(id, self.user)
        body = self.read(EvalCaseChange)
        expected = _expectations(body.pop("expect"))
        case = cases.change_case(id, actor=self.user, expectations=expected, **body)
        return Response(EvalCaseDetailSerializer(case).data)


class RemoveCase(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="remove_eval_case",
        summary="Remove a case and its results",
        request=None,
        responses={204: None},
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        cases.remove_case(id, actor=self.user)
        return Response(status=204)


class RunList(ListEndpoint):
    post_scope = Scope.OPERATE
    queryset = EvalRun.objects.none()
    serializer_class = EvalRunSerializer
    filterset_class = InSetFilters

    @extend_schema(operation_id="list_eval_runs", summary="List runs, newest first")
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        runs = self.filter_queryset(lookups.visible_runs(self.user).order_by("-created_at", "-id"))
        scores = scores_of(self.paginate_queryset(runs) or [])
        return self.get_paginated_response([EvalRunSerializer(each).data for each in scores])

    @extend_schema(
        operation_id="start_eval_run",
        summary="Run a set",
        request=NewEvalRun,
        responses={202: EvalRunSerializer},
    )
    def post(self, request: Request) -> Response:
        body = self.read(NewEvalRun)
        with faults_named(version="agent_version"):
            run = start_run(body.pop("set"), actor=self.user, **body)
        return Response(EvalRunSerializer(score_of(run)).data, status=202)


class RunDetail(Endpoint):
    @extend_schema(operation_id="get_eval_run", summary="Read a run", responses=EvalRunSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        return Response(EvalRunSerializer(score_of(lookups.find_run(id, self.user))).data)


class CancelRun(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="cancel_eval_run",
        summary="Cancel a run",
        request=None,
        responses=EvalRunSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return Response(EvalRunSerializer(score_of(cancel_run(id, actor=self.user))).data)


@extend_schema_view(get=extend_schema(operation_id="list_eval_results", summary="List its results"))
class ResultList(ListEndpoint):
    queryset = EvalResult.objects.none()
    serializer_class = EvalResultSerializer
    filterset_class = ResultFilters

    def get_queryset(self) -> QuerySet[EvalResult]:
        return results_of(lookups.find_run(self.kwargs["id"], self.user)).order_by("id")


urlpatterns = [
    path("evals/sets", SetList.as_view()),
    path("evals/offers", OfferList.as_view()),
    path("evals/offers/<uuid:id>", Suggestion.as_view()),
    path("evals/cases", CaseList.as_view()),
    path("evals/cases/<uuid:id>", CaseDetail.as_view()),
    path("evals/cases/<uuid:id>/remove", RemoveCase.as_view()),
    path("evals/runs", RunList.as_view()),
    path("evals/runs/<uuid:id>", RunDetail.as_view()),
    path("evals/runs/<uuid:id>/cancel", CancelRun.as_view()),
    path("evals/runs/<uuid:id>/results", ResultList.as_view()),
]
