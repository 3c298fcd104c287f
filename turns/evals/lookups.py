"""Sets, cases and runs as one person may see them: those of their teams' agents."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import Role, User
from tools.base.errors import Forbidden, NotFound
from turns.actions.design import oversees
from turns.models import Agent, AgentTurn
from turns.models.evaluation import EvalCase, EvalRun, EvalSet

CONTENT = ("message", "input_text", "script_text")
"""Columns that may be large, and that no list needs."""


def require_evaluator(user: User) -> None:
    if not oversees(user):
        raise Forbidden(_("You need the operator or admin role to work with evaluations."))


def visible_sets(user: User) -> QuerySet[EvalSet]:
    require_evaluator(user)
    return EvalSet.objects.filter(agent__in=Agent.objects.visible_to(user)).select_related("agent")


def visible_cases(user: User) -> QuerySet[EvalCase]:
    cases = EvalCase.objects.filter(set__in=visible_sets(user))
    return cases.select_related("set__agent", "author")


def visible_runs(user: User) -> QuerySet[EvalRun]:
    require_evaluator(user)
    return EvalRun.objects.within_reach_of(user).select_related("set__agent", "version", "actor")


def find_set(key: UUID, user: User) -> EvalSet:
    if found := visible_sets(user).filter(pk=key).first():
        return found
    raise NotFound(_("There is no such set, or you may not see it."))


def find_case(key: UUID, user: User, *, lock: bool = False) -> EvalCase:
    cases = visible_cases(user).filter(pk=key)
    if found := (cases.select_for_update(of=["self"]) if lock else cases).first():
        return found
    raise NotFound(_("There is no such case, or you may not see it."))


def find_run(key: UUID, user: User) -> EvalRun:
    if found := visible_runs(user).filter(pk=key).first():
        return found
    raise NotFound(_("There is no such run, or you may not see it."))


def may_read_history(turn: AgentTurn | None, user: User) -> bool:
    """For someone in the agent's team. To see one turn is not to see those before it."""
    return user.has_role(Role.OPERATOR) or (turn is not None and turn.session.owner_id == user.pk)
