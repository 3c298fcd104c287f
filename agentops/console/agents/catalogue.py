"""The agents that take tasks now."""

from dataclasses import dataclass

from tools.declaration.modes import Mode
from tools.declaration.registry import loaded_tools
from turns.models import Agent, AgentKind, AgentVersion
from turns.providers.access import why_unavailable


@dataclass(frozen=True)
class ToolLine:
    """A tool, described. A template must never get the tool itself, since it would call it."""

    name: str
    description: str
    mode: Mode
    writes: bool
    irreversible: bool


@dataclass(frozen=True)
class Offer:
    agent: Agent
    version: AgentVersion

    @property
    def obstacle(self) -> str:
        """What would keep it from working, such as a missing model key."""
        return why_unavailable(self.version.model) if self.version.kind == AgentKind.MODEL else ""

    @property
    def tools(self) -> list[ToolLine]:
        tools = (loaded_tools[name] for name in self.version.tools if name in loaded_tools)
        return [
            ToolLine(tool.name, tool.description, tool.mode, tool.writes, tool.irreversible)
            for tool in tools
        ]


def offers() -> list[Offer]:
    agents = Agent.objects.select_related("current_version")
    return [Offer(agent, agent.current_version) for agent in agents if agent.current_version]
