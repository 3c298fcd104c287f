"""Which tools the gateway serves, and to whom."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from approvals.rules.spec import matches_any
from tools.base.errors import Forbidden
from tools.declaration.registry import loaded_tools
from tools.declaration.tool import AnyTool
from turns.models import Agent, AgentTurn, SessionLabel
from turns.models.agent import GATEWAY
from turns.toolkits.catalogue import OUR_TOOLS

STATUS, REPEAT, CANCEL = OWN_TOOLS = ("agentops_status", "agentops_repeat", "agentops_cancel")
RETURN_SECONDS = 3


def is_servable(name: str, tools: Mapping[str, AnyTool]) -> bool:
    """The engine's own tools work on a conversation, which a caller does not have here."""
    is_the_engines = name in OUR_TOOLS and tools.get(name) is OUR_TOOLS[name]
    return name not in OWN_TOOLS and not is_the_engines


def is_listed(name: str) -> bool:
    """Whether or not it is loaded just now."""
    globs = settings.GATEWAY.tools if settings.GATEWAY else []
    return matches_any(name, globs) and is_servable(name, loaded_tools)


def served_tool(name: str) -> AnyTool | None:
    return loaded_tools.get(name) if is_listed(name) else None


def served_tools() -> list[AnyTool]:
    """Never kept, as another server's tools come and go. Those out of reach are left out."""
    names = [name for name in sorted(loaded_tools) if not loaded_tools.why_off(name)]
    return [tool for name in names if (tool := served_tool(name))]


def could_name(glob: str, servers: Collection[str]) -> bool:
    """Whether it may match a tool of one of these `[mcp]` servers, whatever they come to list."""
    return any(fnmatchcase(server, glob.partition("__")[0]) for server in servers)


def await_lost_servers() -> None:
    """Give each a moment to say that it is back, as a client keeps the list that it first gets."""
    globs = settings.GATEWAY.tools if settings.GATEWAY else []
    lost = [
        source
        for name, source in loaded_tools.sources.items()
        if source.state.problem and any(could_name(glob, [name]) for glob in globs)
    ]
    for source in lost:
        source.look_again(wait=RETURN_SECONDS / len(lost))


def require_caller(user: User) -> Agent:
    require_role(user, Role.STAFF, to=_("submit a task"))
    agents = Agent.objects.visible_to(user).exclude(current_version=None)
    if agent := agents.filter(name=GATEWAY).first():
        return agent
    raise Forbidden(_("Only the gateway's team can use it."), code="not_your_team")


def calls_of(caller: User) -> QuerySet[AgentTurn]:
    return AgentTurn.objects.filter(requester=caller, version__agent__name=GATEWAY, is_replay=False)


def successor_key(turn: AgentTurn) -> str:
    """The idempotency key of the one call that repeats this one on purpose."""
    return f"mcp-again-{turn.pk.hex}"


def labels_of(caller: User) -> set[str]:
    """Those of the settings, and of all that the caller has ever read through the gateway."""
    given = set[str](settings.GATEWAY.labels if settings.GATEWAY else [])
    earned = SessionLabel.objects.filter(session__owner=caller, session__agent__name=GATEWAY)
    others = {"private", "untrusted"} - given
    return given | {label for label in others if earned.filter(label=label).exists()}
