"""Work cards and trees of tasks: where turns stand, told from their rows."""

from uuid import UUID

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import ChoiceOrNull, Cost, Dollars, Username
from agentops.api.parsing import read_query
from agentops.api.resources.turns import TurnFilters, TurnList
from agentops.presenting.downloads import CSV
from agentops.presenting.turn.downloads import card_file, cards_file
from turns.actions.lookups import find_turn
from turns.models import ItemKind, ItemStatus, Outcome, TurnStatus, Wait
from turns.reports.card import TaskChange, WorkCard, card_of
from turns.reports.deciders import Decider, Next, Part
from turns.reports.plan import Entry, Tick
from turns.reports.sources import CardStep, Source
from turns.reports.tree import Tree, trees_of

A_FILE = {(200, CSV): OpenApiTypes.BINARY}
UNLESS_UNKNOWN = "In US dollars. Null if a price is unknown."


class CardStepSerializer(serializers.Serializer[CardStep]):
    ordinal = serializers.IntegerField(source="item.ordinal")
    kind = serializers.ChoiceField(ItemKind.choices, source="item.kind")
    summary = serializers.CharField(source="item")
    status = serializers.ChoiceField(ItemStatus.choices, source="item.status")
    result_source = serializers.ChoiceField(
        Source.values, source="source", allow_null=True, help_text="Null without a result."
    )
    source_name = serializers.CharField(help_text="The tool, the model or the username.")
    is_untrusted = serializers.BooleanField(help_text="Strangers may have written its result.")
    approved_by = serializers.ListField(child=Username())
    rejected_by = Username(allow_null=True)
    allowed_by_rule = serializers.CharField()
    is_stopped_by_trial = serializers.BooleanField()


class AnnouncedSerializer(serializers.Serializer[Entry]):
    text = serializers.CharField(help_text="The agent's own words.")
    tool = serializers.CharField()
    tick = serializers.ChoiceField(Tick.choices)
    ordinal = serializers.IntegerField(
        source="step.ordinal", allow_null=True, help_text="Of the step that ticked it."
    )


class DeciderSerializer(serializers.Serializer[Decider]):
    part = serializers.ChoiceField(Part.choices)
    needs = serializers.CharField(help_text="In words, such as `1 reviewer from finance`.")
    person = Username(allow_null=True, help_text="Who has it now.")
    ordinal = serializers.IntegerField(source="item.ordinal", allow_null=True)
    task = serializers.UUIDField(allow_null=True, help_text="If it is one of its tasks that waits.")
    until = serializers.DateTimeField(allow_null=True)


class TaskChangeSerializer(serializers.Serializer[TaskChange]):
    task = serializers.UUIDField(source="task.turn.pk")
    step = CardStepSerializer()


class TreeTaskSerializer(serializers.Serializer[Tree]):
    id = serializers.UUIDField(source="turn.id")
    parent = serializers.UUIDField(source="turn.parent_id")  # type: ignore[assignment]
    title = serializers.CharField()
    status = serializers.ChoiceField(TurnStatus.choices, source="turn.status")
    waiting_for = ChoiceOrNull(Wait, source="turn.waiting_for")
    outcome = ChoiceOrNull(Outcome, source="turn.outcome")
    error_code = serializers.CharField(source="turn.error_code")
    must_decide = DeciderSerializer(many=True, source="deciders")
    tokens = serializers.IntegerField(help_text="With its own tasks', like `cost`.")
    cost = Cost()


class TreeSerializer(serializers.Serializer[Tree]):
    id = serializers.UUIDField(source="turn.id")
    tokens = serializers.IntegerField(help_text="With its tasks', like `cost`.")
    cost = Cost()
    tasks = TreeTaskSerializer(many=True, help_text="At any depth, each before its own.")


class WorkCardSerializer(serializers.Serializer[WorkCard]):
    id = serializers.UUIDField(source="turn.id")
    reference = serializers.CharField(source="turn.reference")
    agent = serializers.CharField(source="turn.version.agent.name")
    is_trial = serializers.BooleanField(source="turn.version.is_trial")
    is_replay = serializers.BooleanField(source="turn.is_replay")
    status = serializers.ChoiceField(TurnStatus.choices, source="turn.status")
    outcome = ChoiceOrNull(Outcome, source="turn.outcome")
    requester = Username(source="turn.requester")
    message = serializers.CharField(source="turn.message")
    input = serializers.DictField(source="turn.input")
    steps_done = CardStepSerializer(many=True, source="done", help_text="Ended, well or not.")
    steps_open = CardStepSerializer(many=True, source="unsettled")
    task_changes = TaskChangeSerializer(many=True, help_text="Its tasks' writes, at any depth.")
    announced_plan = AnnouncedSerializer(many=True, source="plan", help_text="It grants nothing.")
    must_decide = DeciderSerializer(many=True, source="deciders")
    next_action = serializers.ChoiceField(Next.choices)
    next_at = serializers.DateTimeField(allow_null=True, help_text="When it goes on by itself.")
    deadline = serializers.DateTimeField(source="turn.deadline")
    cost = Dollars(UNLESS_UNKNOWN, source="turn.cost", allow_null=True)
    cost_with_tasks = Dollars(UNLESS_UNKNOWN, source="tree.cost", allow_null=True)
    owner = Username(source="turn.owner")
    updated_at = serializers.DateTimeField(help_text="Its own latest change, or a task's.")


class Card(Endpoint):
    @extend_schema(
        operation_id="get_card", summary="Read a turn's work card", responses=WorkCardSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(WorkCardSerializer(card_of(find_turn(id, self.user))).data)


class TaskTree(Endpoint):
    @extend_schema(
        operation_id="get_tree", summary="Read the tasks under a turn", responses=TreeSerializer
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(TreeSerializer(trees_of([find_turn(id, self.user)])[id]).data)


class CardCsv(Endpoint):
    @extend_schema(
        operation_id="get_card_csv", summary="Download a turn's work card as CSV", responses=A_FILE
    )
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        return card_file(request, find_turn(id, self.user))


class CardsCsv(TurnList):
    @extend_schema(
        operation_id="get_cards_csv",
        summary="Download the work cards of all turns that match, as CSV",
        filters=True,
        responses=A_FILE,
    )
    def get(self, request: Request) -> StreamingHttpResponse:  # type: ignore[override]
        read_query(request, TurnFilters.base_filters)  # No pages.
        return cards_file(request, self.filter_queryset(self.get_queryset()))


urlpatterns = [
    path("cards/csv", CardsCsv.as_view()),
    path("turns/<uuid:id>/card", Card.as_view()),
    path("turns/<uuid:id>/card/csv", CardCsv.as_view()),
    path("turns/<uuid:id>/tree", TaskTree.as_view()),
]
