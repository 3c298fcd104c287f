"""The agents that take tasks now."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from approvals.models import User
from tools.declaration.modes import Flow, Mode
from tools.declaration.registry import loaded_tools
from tools.declaration.tool import AnyTool
from turns.guidance.library import ALL_SKILLS, GuidanceError, is_glob, library, skills_among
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
    flows: list[Flow]

    @classmethod
    def of(cls, tool: AnyTool) -> "ToolLine":
        flows = sorted(tool.flows)
        return cls(tool.name, tool.description, tool.mode, tool.writes, tool.irreversible, flows)


@dataclass(frozen=True)
class Offer:
    agent: Agent
    version: AgentVersion

    @property
    def obstacle(self) -> str:
        """What would keep it from working, such as a missing model key."""
        version = self.version
        if version.kind != AgentKind.MODEL:
            return ""
        try:
            model = library().role(version.role).model if version.role else ""
        except GuidanceError:
            return _("Its role, %(name)s, is missing or has a fault.") % {"name": version.role}
        return why_unavailable(model or version.model)

    @property
    def skills(self) -> list[str]:
        """Also those that it names and that are gone."""
        named = [each for each in self.version.skills if not is_glob(each)]
        return sorted({*named, *skills_among(self.version.skills, library())})

    @property
    def has_all_skills(self) -> bool:
        return ALL_SKILLS in self.version.skills

    @property
    def tools(self) -> list[ToolLine]:
        names = self.version.tools
        return [ToolLine.of(loaded_tools[name]) for name in names if name in loaded_tools]

    @property
    def missing_tools(self) -> list[str]:
        """Those that a deploy has taken away since it was saved."""
        return [name for name in self.version.tools if name not in loaded_tools]

    @property
    def trifecta(self) -> list[tuple[Flow, list[str]]]:
        """Its tools for each flow, if it has all three: injected text could then send data out."""
        by_flow = [
            (flow, [each.name for each in self.tools if flow in each.flows]) for flow in Flow
        ]
        return by_flow if all(names for _, names in by_flow) else []


def offers(user: User) -> list[Offer]:
    agents = Agent.objects.visible_to(user).select_related("current_version")
    offered = (agent for agent in agents if not agent.is_gateway)
    return [Offer(agent, agent.current_version) for agent in offered if agent.current_version]
