"""Making and changing agents without code. An agent that has a file is read-only here."""

from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, FieldError, Forbidden, Invalid, NotFound
from tools.base.text import storable
from turns.actions.blueprint import Blueprint
from turns.actions.publish import columns_of, matches, put_in_force
from turns.actions.submit import unknown_agent
from turns.actions.texts import clean_reason
from turns.actions.vetting import vetted
from turns.models import Agent, AgentVersion


class Overtaken(Conflict):
    """Someone published a version after the one that this change began from."""

    code = "newer_version"

    def __init__(self, latest: AgentVersion) -> None:
        message = _("%(author)s published version %(number)s while you were working on this.")
        super().__init__(message % {"author": latest.author, "number": latest.number})
        self.latest = latest


@dataclass(frozen=True)
class Saved:
    version: AgentVersion
    is_new: bool


def oversees(user: User) -> bool:
    return user.has_role(Role.ADMIN) or user.has_role(Role.OPERATOR)


def overseen_agents(user: User) -> QuerySet[Agent]:
    """Those whose prompts and history they may read, retired ones too."""
    if not oversees(user):
        raise Forbidden(_("You need the admin or operator role to read an agent's definition."))
    return Agent.objects.visible_to(user).select_related("team")


def find_agent(name: str, user: User) -> Agent:
    if agent := overseen_agents(user).filter(name=storable(name)).first():
        return agent
    raise unknown_agent(name)


def find_version(agent: Agent, number: int | None = None) -> AgentVersion:
    """By default the latest."""
    versions = agent.history if number is None else agent.history.filter(number=number)
    if version := versions.select_related("author").first():
        return version
    raise NotFound(_("This agent has no such version."))


def find_pair(agent: Agent, old: int | None, new: int | None) -> tuple[AgentVersion, AgentVersion]:
    """Two versions to compare: by default the latest, and the one before it."""
    later = find_version(agent, new)
    return find_version(agent, old or max(later.number - 1, 1)), later


@transaction.atomic
def save_agent(
    name: str, blueprint: Blueprint, *, actor: User, seen_version: int, note: str = ""
) -> Saved:
    """Publish a version. `seen_version` is the one that the admin began from, or 0 if new."""
    try:
        agent, blueprint = lock_for(name, blueprint, actor=actor, is_new=not seen_version)
    except Invalid as refusal:
        if refusal.code == "name_taken" and (same := _sent_before(name, blueprint, actor)):
            return Saved(same, is_new=False)
        raise
    change = Change.AGENT_CHANGED if seen_version else Change.AGENT_ADDED
    return _publish(agent, blueprint, change, actor, note, seen=seen_version, based_on=seen_version)


@transaction.atomic
def roll_back(name: str, *, to: int, actor: User, seen_version: int, note: str = "") -> Saved:
    """Publish an old version again, under a new number."""
    agent = _lock(name, actor)
    require_editable(agent)
    blueprint = vetted(name, as_it_was(find_version(agent, to)), actor)
    change = Change.AGENT_ROLLED_BACK
    return _publish(agent, blueprint, change, actor, note, seen=seen_version, based_on=to)


def as_it_was(version: AgentVersion) -> Blueprint:
    """But with today's team: going back to an old prompt must not change who has access."""
    team = version.agent.team
    return Blueprint.of(version).model_copy(update={"team": team.name if team else ""})


@transaction.atomic
def retire(name: str, *, actor: User, reason: str = "") -> Agent:
    """It takes no more tasks, and its unfinished turns can call no more tools."""
    agent, reason = _lock(name, actor), clean_reason(reason)
    if agent.current_version:
        agent.current_version = None
        agent.save()
        record_change(Change.AGENT_RETIRED, agent.name, actor=actor, note=reason)
    return agent


@transaction.atomic
def restore(name: str, *, actor: User, reason: str = "") -> Agent:
    agent, reason = _lock(name, actor), clean_reason(reason)
    if agent.current_version is None:
        put_in_force(agent, latest := find_version(agent), agent.team)
        record_change(Change.AGENT_RESTORED, name, actor=actor, version=latest.number, note=reason)
    return agent


def lock_for(
    name: str, blueprint: Blueprint, *, actor: User, is_new: bool
) -> tuple[Agent, Blueprint]:
    """The agent that this blueprint is for, and the blueprint as vetted."""
    if not is_new:
        require_editable(agent := _lock(name, actor))
        return agent, vetted(name, blueprint, actor)
    require_admin(actor)
    blueprint = vetted(name, blueprint, actor)
    agents = Agent.objects.select_for_update(no_key=True)
    agent = agents.get_or_create(name=name, defaults={"is_draft": True})[0]
    free = Agent.objects.within_reach_of(actor).filter(pk=agent.pk, is_draft=True)
    # Taking over a colleague's draft could give their trials to another team.
    free = free.exclude(versions__in=agent.versions.exclude(author=actor).exclude(turns=None))
    if Agent.objects.filter(name__iexact=name).exclude(pk__in=free).exists():
        # The same words whoever has it, so that they tell nothing of another team's agent.
        fault = FieldError(("name",), _("That name is taken. Choose another."))
        raise Invalid(code="name_taken", fields=[fault])
    return agent, blueprint


def require_admin(actor: User) -> None:
    require_role(actor, Role.ADMIN, to=_("make or change an agent"))


def require_editable(agent: Agent) -> None:
    require_no_file(agent)
    if agent.current_version_id is None:
        raise Conflict(_("This agent is retired. Restore it first."), code="retired")


def require_no_file(agent: Agent) -> None:
    if agent.source:
        message = _("This agent comes from %(file)s. Change that file, and restart.")
        raise Conflict(message % {"file": agent.source}, code="read_only")


def team_of(blueprint: Blueprint) -> Group | None:
    return Group.objects.get(name=blueprint.team) if blueprint.team else None


def _lock(name: str, actor: User) -> Agent:
    require_admin(actor)
    agents = Agent.objects.visible_to(actor).select_for_update(no_key=True, of=["self"])
    if (agent := agents.filter(name=storable(name)).first()) is None:
        raise unknown_agent(name)
    require_no_file(agent)
    return agent


def _sent_before(name: str, blueprint: Blueprint, actor: User) -> AgentVersion | None:
    """A form that is sent twice must not find its name taken by its own first sending."""
    agents = Agent.objects.visible_to(actor).filter(name=name, source="")
    agent = agents.filter(current_version__author=actor).first()
    columns = columns_of(vetted(name, blueprint, actor).definition, blueprint.team)
    version = agent.current_version if agent else None
    return version if version and matches(version, columns) else None


def _publish(
    agent: Agent,
    blueprint: Blueprint,
    change: Change,
    actor: User,
    note: str,
    *,
    seen: int,
    based_on: int,
) -> Saved:
    note, latest = clean_reason(note, field="note"), agent.history.first()
    columns = columns_of(blueprint.definition, blueprint.team)
    if latest and matches(latest, columns):  # First, so that sending a form twice is no conflict.
        return Saved(latest, is_new=False)
    if latest and latest.number != seen:
        raise Overtaken(latest)
    version = agent.versions.create(
        number=seen + 1, author=actor, note=note, based_on=based_on, **columns
    )
    put_in_force(agent, version, team_of(blueprint))
    detail = {"version": version.number, "based_on": based_on, "team": blueprint.team}
    record_change(change, agent.name, actor=actor, note=note, **detail)
    return Saved(version, is_new=True)
