"""A turn's limits, and an agent's budget for today."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from agentops.api.fields import Dollars
from agentops.api.parsing import Body, Whole
from agentops.api.resources.turns import Reason, TurnDetailSerializer, in_detail
from approvals.models import Role, Scope
from approvals.people.accounts import require_role
from tools.base import clock
from turns.actions.raise_limits import raise_budget, raise_limits
from turns.actions.submit import current_version
from turns.engine.limits import today
from turns.models import Agent


class BudgetSerializer(serializers.Serializer[dict[str, object]]):
    agent = serializers.CharField()
    day = serializers.DateField(help_text="In UTC.")
    spent = Dollars()
    daily_cost = Dollars("Today's budget in US dollars, with any raise.", allow_null=True)


class HigherLimits(Reason):
    deadline = serializers.DateTimeField(required=False)
    steps = Whole(required=False)
    tokens = Whole(required=False)
    cost = Dollars(required=False)


class HigherBudget(Body):
    daily_cost = Dollars()


class RaiseLimits(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="raise_limits",
        summary="Raise a turn's limits",
        description="Give the new limits, not the increases. A turn that stopped at one goes on. "
        "All but `steps` are raised for its whole family.",
        request=HigherLimits,
        responses=TurnDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        turn = raise_limits(id, actor=self.user, **self.read(HigherLimits))
        return Response(in_detail(turn, self.user))


class Budget(Endpoint):
    post_scope = Scope.OPERATE

    @extend_schema(
        operation_id="get_budget",
        summary="Read what an agent has spent today",
        responses=BudgetSerializer,
    )
    def get(self, request: Request, agent: str) -> Response:
        require_role(self.user, Role.OPERATOR, to="see an agent's budget")
        return _budget(current_version(agent, self.user).agent)

    @extend_schema(
        operation_id="raise_budget",
        summary="Raise an agent's budget, for today alone",
        request=HigherBudget,
        responses=BudgetSerializer,
    )
    def post(self, request: Request, agent: str) -> Response:
        return _budget(raise_budget(agent, actor=self.user, **self.read(HigherBudget)).agent)


def _budget(agent: Agent) -> Response:
    spent, budget = today(agent)
    row = {"agent": agent.name, "day": clock.now().date(), "spent": spent, "daily_cost": budget}
    return Response(BudgetSerializer(row).data)
