"""Schedules as one operator may see them: the settings' tables, with how far each has got."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import canonical, clock
from tools.base.errors import Invalid, NotFound
from tools.base.secrets import MASK
from tools.declaration.schemas import map_secrets
from turns.models import Agent
from turns.models.schedule import Schedule, ScheduleRun
from turns.triggers.schedules.runs import ON_TIME
from turns.triggers.schedules.settings import ScheduleSettings

UPCOMING = 5


@dataclass(frozen=True)
class Overview:
    name: str
    table: ScheduleSettings
    agent: Agent | None
    """None if there is none of that name, or it is retired."""
    state: Schedule
    """Not stored, until a worker or an operator has touched the schedule."""
    last_run: ScheduleRun | None

    @property
    def is_in_force(self) -> bool:
        """Whether the workers go by the same table as this process."""
        return self.state.digest == self.table.digest

    @property
    def is_overdue(self) -> bool:
        return self.state.next_at is not None and clock.now() - self.state.next_at > ON_TIME

    @cached_property
    def upcoming(self) -> list[datetime]:
        if self.state.paused_at:
            return []
        return list(islice(self.table.timetable.after(clock.now()), UPCOMING))

    @property
    def input(self) -> Any:
        """Only the agent's form says which of its values are secret. Without that, none shows."""
        if self.agent is None or self.agent.current_version is None:
            return None
        try:
            plain = canonical.loads(canonical.dumps(self.table.input))
        except Invalid:
            return None
        return map_secrets(self.agent.current_version.schema or {}, plain, lambda _secret: MASK)


def list_schedules(user: User) -> list[Overview]:
    require_role(user, Role.OPERATOR, to=_("see schedules"))
    return _overviews(settings.SCHEDULES, user)


def find_schedule(name: str, user: User) -> Overview:
    require_role(user, Role.OPERATOR, to=_("see schedules"))
    table = settings.SCHEDULES.get(name)
    for overview in _overviews({name: table} if table else {}, user):
        return overview
    raise NotFound(_("There is no such schedule, or you may not see it."))


def runs_of(name: str, user: User) -> QuerySet[ScheduleRun]:
    """Newest first."""
    return _visible_runs(user).filter(schedule__name=name).order_by("-id")


def _visible_runs(user: User) -> QuerySet[ScheduleRun]:
    """A schedule may once have run another team's agent."""
    runs = ScheduleRun.objects.exclude(agent_name__in=_hidden_agents(user))
    return runs.select_related("actor", "turn")


def _hidden_agents(user: User) -> QuerySet[Agent, str]:
    """A name that no agent has belongs to no team, so that somebody sees the fault."""
    hidden = Agent.objects.exclude(pk__in=Agent.objects.within_reach_of(user))
    return hidden.values_list("name", flat=True)


def _overviews(tables: dict[str, ScheduleSettings], user: User) -> list[Overview]:
    hidden = set(_hidden_agents(user))
    names = sorted(name for name, table in tables.items() if table.agent not in hidden)
    published = Agent.objects.exclude(current_version=None).select_related("current_version")
    agents = published.in_bulk({tables[name].agent for name in names}, field_name="name")
    newest = _visible_runs(user).filter(schedule=OuterRef("pk")).order_by("-id").values("pk")[:1]
    stored = Schedule.objects.filter(name__in=names)
    last_ids = stored.annotate(last=Subquery(newest)).values("last")
    last_runs = {run.schedule_id: run for run in _visible_runs(user).filter(pk__in=last_ids)}
    states = {state.name: state for state in stored.select_related("paused_by")}
    overviews = []
    for name in names:
        table, state = tables[name], states.get(name) or Schedule(name=name)
        agent, last_run = agents.get(table.agent), last_runs.get(state.pk)
        overviews.append(Overview(name, table, agent, state, last_run))
    return overviews
