"""The agents that take tasks now."""

from dataclasses import dataclass

from turns.models import Agent, AgentKind, AgentVersion
from turns.providers.access import why_unavailable


@dataclass(frozen=True)
class Offer:
    agent: Agent
    version: AgentVersion

    @property
    def obstacle(self) -> str:
        """What would keep it from working, such as a missing model key."""
        return why_unavailable(self.version.model) if self.version.kind == AgentKind.MODEL else ""


def offers() -> list[Offer]:
    agents = Agent.objects.select_related("current_version")
    return [Offer(agent, agent.current_version) for agent in agents if agent.current_version]
