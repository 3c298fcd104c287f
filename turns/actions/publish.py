"""Bringing the agents in the database into line with their definitions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from django.db import transaction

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


@transaction.atomic
def publish_files(files: Sequence[AgentFile]) -> None:
    """Publish these agents, and retire those whose file is gone."""
    # One order, so that two starts cannot deadlock.
    for file in sorted(files, key=lambda each: each.name):
        publish(file)
    gone = Agent.objects.exclude(source="").exclude(name__in=[file.name for file in files])
    gone.update(current_version=None)


@transaction.atomic
def publish(file: AgentFile) -> None:
    """Give the agent a new version if its definition has changed."""
    agent, _ = Agent.objects.select_for_update(no_key=True).get_or_create(name=file.name)
    fields = asdict(file.definition)
    latest = agent.versions.order_by("-number").first()
    if latest is None or any(getattr(latest, name) != value for name, value in fields.items()):
        latest = agent.versions.create(number=latest.number + 1 if latest else 1, **fields)
    agent.current_version, agent.source = latest, file.source
    agent.save()
