"""Turns in which a reviewer corrected the agent. Each would make a good case."""

from django.db.models import Prefetch, Q, QuerySet

from approvals.models import RequestStatus, User
from approvals.people.teams import in_teams_of
from tools.base import clock
from turns.evals.lookups import require_evaluator
from turns.models import AgentPlanItem, AgentTurn, ItemRequest, ItemStatus

DAYS = 30


def offers_for(user: User) -> QuerySet[AgentTurn]:
    """Newest first, each with its corrected steps as `corrections`."""
    require_evaluator(user)
    corrected = ItemRequest.objects.filter(
        Q(request__status=RequestStatus.REJECTED) | Q(request__editor__isnull=False)
    )
    turns = AgentTurn.objects.visible_to(user).filter(
        in_teams_of(user, "version__agent__team"),
        pk__in=corrected.values("turn"),
        ended_at__gte=clock.after(-DAYS * 24 * 3600),
        session__erased_at=None,
        eval_cases=None,
    )
    return (
        turns.select_related("version__agent")
        .prefetch_related(Prefetch("items", corrections(), to_attr="corrections"))
        .order_by("-ended_at", "-id")
    )


def corrections() -> QuerySet[AgentPlanItem]:
    rejected = Q(status=ItemStatus.REJECTED, error_code="rejected")
    return AgentPlanItem.objects.filter(rejected | Q(request__editor__isnull=False))
