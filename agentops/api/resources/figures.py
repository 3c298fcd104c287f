"""The dashboard's figures, and the rows that each counted."""

from itertools import pairwise
from typing import Any
from uuid import UUID

from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import NoNextPage
from agentops.api.paging import CursorPages
from agentops.api.parsing import Body, Switch, Text, read_query
from approvals.models import Scope
from approvals.people.locality import NEUTRAL
from turns.actions.confirm_duplicate import confirm_duplicate
from turns.reports.figures.audience import chosen_ids, watched_agents
from turns.reports.figures.catalogue import find_figure
from turns.reports.figures.periods import Period, Preset, period_of
from turns.reports.figures.rows import LARGEST, NEWEST, Row, Rows
from turns.reports.figures.summaries import Result, report


def _one_of(choices: list[str], help_text: str) -> serializers.ChoiceField:
    messages = {"invalid_choice": f"Use one of {', '.join(choices)}."}
    return serializers.ChoiceField(
        choices, required=False, error_messages=messages, help_text=help_text
    )


class FigureFilters(serializers.Serializer[None]):
    range = _one_of(Preset.values, "The default is `7d`.")
    first_day = serializers.DateField(required=False, help_text="It overrides `range`.")
    last_day = serializers.DateField(required=False, help_text="The default is today.")
    agent = serializers.CharField(required=False, help_text="Its name.")


class RowFilters(FigureFilters):
    since = serializers.DateTimeField(required=False, help_text="In place of the range's start.")
    until = serializers.DateTimeField(required=False, help_text="In place of the range's end.")
    kind = serializers.CharField(required=False, help_text="One of the figure's kinds, or `all`.")
    turn = serializers.CharField(required=False, help_text="A turn's id or reference.")
    order = _one_of([NEWEST, LARGEST], "The default is `newest`.")
    cursor = serializers.CharField(required=False, help_text=CursorPages.parameter_help)
    limit = serializers.IntegerField(required=False, help_text="The most rows on a page.")


class FigureBarSerializer(serializers.Serializer[dict[str, Any]]):
    since = serializers.DateTimeField()
    until = serializers.DateTimeField()
    value = serializers.FloatField(allow_null=True, help_text="Null: no data, which is not zero.")
    p95 = serializers.FloatField(allow_null=True, help_text="Only where the value is a median.")
    rows = serializers.IntegerField(help_text="How many rows it lists.")
    kinds = serializers.DictField(child=serializers.IntegerField(), help_text="Counts by kind.")
    parts = serializers.DictField(child=serializers.FloatField(), help_text="Means by phase.")


class FigureSerializer(FigureBarSerializer):
    name = serializers.CharField()
    title = serializers.CharField()
    definition = serializers.CharField()
    unit = serializers.CharField(help_text="`count`, `share`, `seconds`, `dollars` or `tokens`.")
    bars = FigureBarSerializer(many=True)


class FiguresSerializer(serializers.Serializer[dict[str, Any]]):
    time_zone = serializers.CharField(help_text="In which days are cut: the caller's, or UTC.")
    behind_since = serializers.DateTimeField(
        allow_null=True, help_text="The time of the first event that the figures still lack."
    )
    results = FigureSerializer(many=True)
    next = NoNextPage()


class FigureRowSerializer(serializers.Serializer[Row]):
    turn = serializers.UUIDField(source="turn.pk")
    agent = serializers.CharField(source="turn.version.agent.name")
    session = serializers.CharField(source="turn.session.key")
    item = serializers.UUIDField(source="item.pk", allow_null=True)
    request = serializers.UUIDField(source="request.pk", allow_null=True)
    at = serializers.DateTimeField()
    kind = serializers.CharField()
    value = serializers.FloatField(allow_null=True, help_text="In the figure's unit.")
    parts = serializers.DictField(child=serializers.FloatField(), help_text="Seconds by phase.")


class FigureRowsSerializer(serializers.Serializer[dict[str, Any]]):
    count = serializers.IntegerField(help_text="On all pages together.")
    results = FigureRowSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class Duplicate(Body):
    note = Text(allow_blank=True, help_text="How you know. It goes on the timeline.")
    happened_twice = Switch(default=True, help_text="False takes a confirmation back.")


class Filtered(Endpoint):
    @property
    def time_zone(self) -> str:
        return NEUTRAL.overridden_by(self.user).time_zone

    def asked(self, shape: type[FigureFilters]) -> tuple[dict[str, Any], Period, list[int]]:
        agents = watched_agents(self.user)
        filters = shape(data=read_query(self.request, shape().fields))
        filters.is_valid(raise_exception=True)
        asked = dict(filters.validated_data)
        with timezone.override(self.time_zone):
            period = period_of(asked.get("range", ""), *map(asked.get, ["first_day", "last_day"]))
        return asked, period, chosen_ids(agents, asked.get("agent", ""))


class FigureList(Filtered):
    @extend_schema(
        operation_id="list_figures",
        summary="Read the dashboard's figures",
        parameters=[FigureFilters],
        responses=FiguresSerializer,
    )
    def get(self, request: Request) -> Response:
        _, period, agent_ids = self.asked(FigureFilters)
        found = report(period, agent_ids)
        results = [_described(result, period) for result in found.results.values()]
        about = {"time_zone": self.time_zone, "behind_since": found.behind_since}
        return Response(FiguresSerializer({**about, "results": results}).data)


class FigureRows(Filtered):
    @extend_schema(
        operation_id="list_figure_rows",
        summary="List exactly what a figure counted",
        parameters=[RowFilters],
        responses=FigureRowsSerializer,
    )
    def get(self, request: Request, name: str) -> Response:
        asked, period, agent_ids = self.asked(RowFilters)
        rows = Rows(
            find_figure(name),
            agent_ids,
            since=asked.get("since", period.since),
            until=asked.get("until", period.until),
            kind=asked.get("kind", ""),
            turn=asked.get("turn", ""),
        )
        pages = CursorPages()
        page = pages.paginate_queryset(rows.listed(asked.get("order", NEWEST)), request)
        listing = {
            "count": rows.counts().get(rows.kind, 0),
            "results": [rows.row(each) for each in page],
            "next": pages.next,
        }
        return Response(FigureRowsSerializer(listing).data)


class ConfirmDuplicate(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="confirm_duplicate",
        summary="Record that a write had its effect twice",
        request=Duplicate,
        responses=inline_serializer(
            "DuplicateRecord",
            {"item": serializers.UUIDField(), "happened_twice": serializers.BooleanField()},
        ),
    )
    def post(self, request: Request, id: UUID) -> Response:
        said = self.read(Duplicate)
        item = confirm_duplicate(id, actor=self.user, **said)
        return Response({"item": item.pk, "happened_twice": said["happened_twice"]})


def _described(result: Result, period: Period) -> dict[str, Any]:
    figure = result.figure
    bars = zip(pairwise(period.edges), result.bars, strict=False)
    return {
        **vars(figure),
        **vars(result.whole),
        "since": period.since,
        "until": period.until,
        "bars": [{"since": since, "until": until, **vars(bar)} for (since, until), bar in bars],
    }


urlpatterns = [
    path("figures", FigureList.as_view()),
    path("figures/<str:name>/rows", FigureRows.as_view()),
    path("items/<uuid:id>/duplicate", ConfirmDuplicate.as_view()),
]
