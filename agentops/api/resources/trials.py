from uuid import UUID

from django.db import transaction
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, faults_within
from agentops.api.parsing import Body, Object, Text, Whole
from agentops.api.resources.agents import KEY_HEADER, beside_input
from agentops.api.resources.items import ItemSerializer
from agentops.api.resources.turns import TurnDetailSerializer
from agentops.presenting.agents.trial_steps import Fate, Stop, steps_of
from approvals.models import Scope
from turns.actions.blueprint import Blueprint
from turns.actions.design import require_admin
from turns.actions.drafts import find_trial, save_draft
from turns.actions.submit import submit_trial
from turns.models import AgentTurn


class NewDefinition(Body):
    definition = Object(help_text="The keys of an agent file's front matter, and `prompt`.")
    seen_version = Whole(
        default=0,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The version that you began from. 0 for a new agent.",
    )
    note = Text(default="", allow_blank=True)


class NewTrial(NewDefinition):
    message = Text(default="", allow_blank=True)
    input = Object(default=dict, help_text="It must fit the definition's fields.")


class StopSerializer(serializers.Serializer[Stop]):
    item = ItemSerializer()
    fate = serializers.ChoiceField(Fate.choices, help_text="What would have happened.")
    rule = serializers.CharField(help_text="The rule that would have allowed it.")


class AgentTrialSerializer(TurnDetailSerializer):
    stops = serializers.SerializerMethodField()

    @extend_schema_field(StopSerializer(many=True))
    def get_stops(self, turn: AgentTurn) -> object:
        return [StopSerializer(stop).data for stop in steps_of(turn).stops]

    def get_url(self, turn: AgentTurn) -> str:
        return reverse("admin:agent_trial", args=[turn.pk])


class Start(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="try_definition",
        summary="Try a definition without publishing it",
        description="It reads for real, and stops before every write.",
        request=NewTrial,
        responses={202: AgentTrialSerializer, 200: AgentTrialSerializer},
    )
    @transaction.atomic
    def post(self, request: Request, agent: str) -> Response:
        require_admin(self.user)
        body = self.read(NewTrial)
        task = {"message": body.pop("message"), "input": body.pop("input")}
        with faults_within("definition", but={"name", "note"}):
            blueprint = Blueprint.read(body.pop("definition"))
            draft = save_draft(agent, blueprint, actor=self.user, **body)
        with faults_within("input", but=beside_input(draft.schema, task["input"])):
            key = request.headers.get(KEY_HEADER, "")
            trial = submit_trial(draft, actor=self.user, idempotency_key=key, **task)
        return Response(
            AgentTrialSerializer(trial.turn).data,
            status=202 if trial.is_new else 200,
            headers={"Location": reverse("api:trial", args=[trial.turn.pk])},
        )


class TrialDetail(Endpoint):
    @extend_schema(
        operation_id="get_trial",
        summary="Read a trial, with the calls that it stopped before",
        responses=AgentTrialSerializer,
    )
    def get(self, request: Request, id: UUID) -> Response:
        return Response(AgentTrialSerializer(find_trial(id, self.user)).data)
