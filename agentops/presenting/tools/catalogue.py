"""Tools as one person may know them. Teams share the tools, but not their agents or failures."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.presenting.rules.wording import in_words
from agentops.presenting.tools.parameters import Parameter, parameters_in
from approvals.models import Role, Rule, User
from approvals.rules.book import rules_in_force
from approvals.rules.spec import matches_any
from tools.base import clock
from tools.base.errors import Forbidden, NotFound, suggestion
from tools.base.text import shorten, visible
from tools.declaration.modes import Flow, Mode
from tools.declaration.registry import loaded_tools
from tools.declaration.sources import SourceState
from tools.declaration.tool import AnyTool
from turns.models import Agent, AgentPlanItem, AgentTurn, ItemStatus

READERS = {Role.ADMIN, Role.OPERATOR, Role.REVIEWER}
FILTERS = ("q", "mode", "flow", "agent")
RECENT = timedelta(days=7)
FAILURES_SHOWN = 20
MODES = {
    Mode.SAFE_READONLY: gettext_lazy("It changes nothing, so it runs without approval."),
    Mode.CONFIRM_ONCE: gettext_lazy(
        "One approval covers the very same call again in that session, until it expires."
    ),
    Mode.MUTATING: gettext_lazy("Each call needs an approval of its own."),
}


@dataclass(frozen=True)
class Entry:
    tool: AnyTool
    agents: list[Agent]

    @property
    def server(self) -> SourceState | None:
        source = loaded_tools.source_of(self.tool.name)
        return source.state if source else None

    @property
    def why_off(self) -> str:
        return loaded_tools.why_off(self.tool.name)

    @property
    def caution(self) -> str:
        return server.cautions.get(self.tool.name, "") if (server := self.server) else ""

    @property
    def fingerprint(self) -> str:
        return server.fingerprints.get(self.tool.name, "") if (server := self.server) else ""

    @property
    def mode_in_words(self) -> str:
        if self.built_in_rule:
            words = _("A call that the rule “%(rule)s” covers needs no approval. Any other does.")
            return words % {"rule": self.built_in_rule}
        return str(MODES[self.tool.mode])

    @property
    def built_in_rule(self) -> str:
        return self.tool.own_rule.name if self.tool.own_rule else ""

    @property
    def flows(self) -> list[Flow]:
        return [flow for flow in Flow if flow in self.tool.flows]

    @property
    def parameters(self) -> list[Parameter]:
        return parameters_in(self.tool.parameters.schema)

    def matches(self, *, q: str = "", mode: str = "", flow: str = "", agent: str = "") -> bool:
        tool = self.tool
        text = " ".join([tool.name, tool.description, *tool.parameters.names]).casefold()
        return (
            all(word in text for word in q.casefold().split())
            and mode in ("", tool.mode)
            and flow in ("", *tool.flows)
            and agent in ("", *(each.name for each in self.agents))
        )


@dataclass(frozen=True)
class AppliedRule:
    id: int
    name: str
    effect: str
    words: str


def reads_catalogue(user: User) -> bool:
    return bool(READERS & user.roles)


def _require_reader(user: User) -> None:
    if not reads_catalogue(user):
        raise Forbidden(_("You need the admin, operator or reviewer role to see the tools."))


def servers(user: User) -> list[SourceState]:
    _require_reader(user)
    return [source.state for _name, source in sorted(loaded_tools.sources.items())]


def catalogue(user: User) -> list[Entry]:
    _require_reader(user)
    agents = Agent.objects.visible_to(user).select_related("current_version")
    users: dict[str, list[Agent]] = defaultdict(list)
    for agent in agents.only("name", "current_version__tools"):
        for name in agent.current_version.tools if agent.current_version else []:
            users[name].append(agent)
    return [Entry(tool, users[name]) for name, tool in sorted(loaded_tools.items())]


def find_entry(name: str, user: User) -> Entry:
    if entry := next((each for each in catalogue(user) if each.tool.name == name), None):
        return entry
    shown = visible(shorten(name, 64))
    if why := loaded_tools.why_off(name):
        message = _("The tool %(name)s is off. %(why)s") % {"name": shown, "why": why}
        raise NotFound(message, code="unknown_tool")
    message = _("There is no tool named '%(name)s'.") % {"name": shown}
    raise NotFound(message + suggestion(name, loaded_tools), code="unknown_tool")


def rules_on(name: str, user: User) -> list[AppliedRule] | None:
    """None for someone who may not read rules."""
    if not user.has_role(Role.ADMIN):
        return None
    specs = [each.spec for each in rules_in_force().rules if matches_any(name, each.spec.tool)]
    keys = dict(Rule.objects.exclude(current_version=None).values_list("name", "pk"))
    return [
        AppliedRule(keys[each.name], each.name, each.effect, in_words(each))
        for each in specs
        if each.name in keys
    ]


def recent_failures(name: str, user: User) -> list[AgentPlanItem]:
    calls = AgentPlanItem.objects.filter(tool=name, created_at__gt=clock.now() - RECENT)
    seen = AgentTurn.objects.visible_to(user).filter(pk=OuterRef("turn"))
    failed = calls.filter(Exists(seen), status__in=[ItemStatus.FAILED, ItemStatus.IN_DOUBT])
    shown = ["ordinal", "status", "error", "error_code", "created_at", "turn__version__agent__name"]
    rows = failed.select_related("turn__version__agent").only(*shown)
    return list(rows.order_by("-created_at")[:FAILURES_SHOWN])
