"""Bringing the agents in the database into line with their definitions."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction

from approvals.audit.trail import record_change
from approvals.models import ApprovalRequest, Change
from approvals.people.accounts import people_changed
from turns.models import Agent, AgentKind, AgentVersion


@dataclass(frozen=True)
class Definition:
    """All that a version fixes."""

    kind: AgentKind
    description: str = ""
    prompt: str = ""
    model: str = ""
    tools: list[str] = field(default_factory=list)
    schema_text: str = ""
    limits_text: str = "{}"
    owner_name: str = ""
    code_digest: str = ""
    fields_text: str = ""
    fallback_model: str = ""
    role: str = ""
    skills: list[str] = field(default_factory=list)
    output_schema_text: str = ""

    @property
    def output_schema(self) -> dict[str, Any] | None:
        return json.loads(self.output_schema_text) if self.output_schema_text else None


@dataclass(frozen=True)
class AgentFile:
    name: str
    source: str
    definition: Definition
    team: str = ""


@transaction.atomic
def publish_files(files: Sequence[AgentFile]) -> None:
    """Publish these agents, and retire those whose file is gone."""
    # One order, so that two starts cannot deadlock.
    for file in sorted(files, key=lambda each: each.name):
        publish(file)
    gone = Agent.objects.exclude(source="").exclude(name__in=[file.name for file in files])
    for agent in gone.exclude(current_version=None).select_for_update(no_key=True):
        agent.current_version = None
        agent.save()
        record_change(Change.AGENT_REMOVED, agent.name)


@transaction.atomic
def publish(file: AgentFile) -> None:
    """Give the agent a new version if its definition has changed. A file outranks the console."""
    agent, _ = Agent.objects.select_for_update(no_key=True).get_or_create(name=file.name)
    latest = agent.history.first()
    takes_over = latest is not None and not agent.source
    columns = columns_of(file.definition, file.team)
    if latest is None or not matches(latest, columns):
        latest = agent.versions.create(number=latest.number + 1 if latest else 1, **columns)
    is_changed = agent.current_version_id != latest.pk
    agent.source = file.source
    team = Group.objects.get_or_create(name=file.team)[0] if file.team else None
    put_in_force(agent, latest, team)
    detail = {"version": latest.number, "source": file.source, "team": file.team}
    if takes_over:
        record_change(Change.AGENT_TAKEN_OVER, agent.name, actor=None, **detail)
    elif is_changed:
        record_change(Change.AGENT_CHANGED, agent.name, actor=None, **detail)


def columns_of(definition: Definition, team: str) -> dict[str, Any]:
    return asdict(definition) | {"team_name": team}


def matches(version: AgentVersion, columns: dict[str, Any]) -> bool:
    return all(getattr(version, name) == value for name, value in columns.items())


def put_in_force(agent: Agent, version: AgentVersion, team: Group | None) -> None:
    """The caller has locked the agent."""
    has_moved = agent.team != team
    agent.current_version, agent.team, agent.is_draft = version, team, False
    agent.save()
    if has_moved:  # Its history moves with it.
        ApprovalRequest.objects.filter(link__turn__version__agent=agent).update(team=team)
        people_changed.send(Agent)
