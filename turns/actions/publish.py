"""Bringing the agents in the database into line with their definitions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from django.contrib.auth.models import Group
from django.db import transaction

from approvals.audit.trail import record_change
from approvals.models import ApprovalRequest, Change
from approvals.people.accounts import people_changed
from turns.models import Agent, AgentKind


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
    """Give the agent a new version if its definition has changed."""
    agent, _ = Agent.objects.select_for_update(no_key=True).get_or_create(name=file.name)
    fields = asdict(file.definition)
    latest = agent.versions.filter(number__gt=0).order_by("-number").first()
    if latest is None or any(getattr(latest, name) != value for name, value in fields.items()):
        latest = agent.versions.create(number=latest.number + 1 if latest else 1, **fields)
    team = Group.objects.get_or_create(name=file.team)[0] if file.team else None
    has_moved, is_changed = agent.team != team, agent.current_version != latest
    agent.current_version, agent.source, agent.team = latest, file.source, team
    agent.save()
    if has_moved:  # Its history moves with it.
        ApprovalRequest.objects.filter(link__turn__version__agent=agent).update(team=team)
        people_changed.send(Agent)
    if has_moved or is_changed:
        detail = {"version": latest.number, "source": file.source, "team": file.team}
        record_change(Change.AGENT_CHANGED, agent.name, actor=None, **detail)
