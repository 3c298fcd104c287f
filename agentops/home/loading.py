"""Reading the whole home, and only then acting on it, so that a fault changes nothing."""

import inspect
import json
from collections.abc import Collection, Mapping
from pathlib import Path

from django.conf import settings
from django.db import transaction

from agentops.gateway.declaring import declared_gateway
from agentops.home import guidance
from agentops.home.agents import read_agents, with_its_key
from agentops.home.config import FILE, Config, read_config
from agentops.home.configured import configured_tools
from agentops.home.errors import HomeError
from agentops.home.rules import read_rules
from agentops.home.toolkits import import_toolkits
from agentops.home.triggers import load_triggers
from agentops.home.workspaces import load_connectors
from approvals.rules.changing import load_file_rules, lock_book
from approvals.rules.spec import RuleSpec
from tools.base.errors import DeclarationError, Invalid
from tools.declaration.registry import loaded_tools
from turns.actions.publish import AgentFile, Definition, publish_files
from turns.actions.references import faults_of
from turns.coding.job import NAME as CODING
from turns.coding.job import SOURCE as CODING_SOURCE
from turns.coding.playbook import RESERVED, CodingPlaybook, offered_workspaces
from turns.coding.reserving import reserve
from turns.models import AgentKind, AgentTurn
from turns.planners.playbook.declaration import Playbook, loaded_playbooks
from turns.providers.naming import model_fault
from turns.toolkits.catalogue import OUR_TOOLS
from turns.triggers.settings import TriggerSettings


def load_home(home: Path | None = None) -> None:
    """Make the home's code known to this process, and publish its agents and rules."""
    agents = read_home(home := home or settings.HOME)
    publish_home(agents, read_rules(home, agents), read_config(home).triggers)


@transaction.atomic
def publish_home(
    agents: list[AgentFile],
    rules: list[RuleSpec],
    triggers: Mapping[str, TriggerSettings] | None = None,
) -> None:
    lock_book()  # One process at a time, as each goes on to take many locks.
    publish_files([*agents, *_coding_in_use(agents)])
    load_triggers(triggers or {})
    try:
        load_file_rules(rules, source=FILE)
    except Invalid as error:
        raise HomeError(FILE, str(error)) from None


def read_home(home: Path) -> list[AgentFile]:
    """Load the home's code and return its agents. The database is not touched."""
    for fault in guidance.faults(home):  # First, or an agent would be blamed for its role.
        raise fault
    config = read_config(home)
    configured, toolkits = configured_tools(config, home), import_toolkits(home)
    for name in sorted(configured.keys() & toolkits.tools):  # It would drop that table's limits.
        cause = f"{FILE} also turns on a tool named {name}. Rename this one."
        raise HomeError(toolkits.sources[toolkits.tools[name]], cause)
    tools = OUR_TOOLS | configured | toolkits.tools  # A toolkit may replace one of ours.
    playbooks = [
        _checked(each, toolkits.sources[each], home, configured)
        for each in toolkits.playbooks.values()
    ]
    built_in = [declared_gateway(config.gateway, tools, config.mcp)] if config.gateway else []
    playbooks[:0] = [as_agent(each, FILE) for each in built_in]
    coding = _declared_coding(config)
    if "coding" in config.model_fields_set or offered_workspaces(config.workspaces):
        playbooks.insert(0, as_agent(coding, CODING_SOURCE))
    agents: dict[str, AgentFile] = {}
    for file in (*playbooks, *read_agents(home, tools)):
        if (first := agents.setdefault(file.name, file)) is not file:
            cause = f"{first.source} also declares an agent named {file.name}. Rename one."
            raise HomeError(file.source, cause)
    load_connectors(config.workspaces, toolkits.connectors, agents)
    loaded_tools.clear()
    loaded_tools.update(tools)
    reserve(RESERVED)
    loaded_playbooks.clear()
    loaded_playbooks[coding.name] = coding  # `agentops code` may publish it while this one runs.
    loaded_playbooks.update(toolkits.playbooks | {each.name: each for each in built_in})
    return list(agents.values())


def _declared_coding(config: Config) -> Playbook:
    model = config.coding.model
    if model and (fault := model_fault(model, config.providers, config.models)):
        raise HomeError(FILE, f"coding.model: {fault}")
    try:
        return CodingPlaybook(config.coding, config.workspaces)
    except DeclarationError as error:
        raise HomeError(FILE, str(error)) from None


def _coding_in_use(agents: list[AgentFile]) -> list[AgentFile]:
    """`agentops code` needs no settings, so their lack does not retire an agent that has turns."""
    turns = AgentTurn.objects.filter(version__agent__source=CODING_SOURCE)
    playbook = loaded_playbooks.get(CODING)
    if not isinstance(playbook, CodingPlaybook) or any(each.name == CODING for each in agents):
        return []
    return [as_agent(playbook, CODING_SOURCE)] if turns.exists() else []


def _checked(playbook: Playbook, source: str, home: Path, configured: Collection[str]) -> AgentFile:
    file = as_agent(playbook, source, configured)
    for fault in faults_of(file.definition, (), guidance.HomeLibrary(home)):
        code = inspect.unwrap(playbook.function).__code__
        line = code.co_firstlineno if code.co_filename.endswith(source) else None
        raise HomeError(source, f"The playbook {playbook.name}: {with_its_key(fault)}", line)
    return file


def as_agent(playbook: Playbook, source: str, configured: Collection[str] = ()) -> AgentFile:
    definition = Definition(
        kind=AgentKind.PLAYBOOK,
        description=playbook.description,
        tools=playbook.named_tools(configured),
        schema_text=json.dumps(playbook.parameters.schema),
        limits_text=playbook.limits.model_dump_json(exclude_unset=True),
        owner_name=playbook.owner,
        code_digest=playbook.code_digest,
        model=playbook.model,
        fallback_model=playbook.fallback_model,
        role=playbook.role,
        skills=playbook.skills,
    )
    return AgentFile(playbook.name, source, definition, playbook.team)
