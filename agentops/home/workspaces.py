"""Finding the faults of `[workspaces]` tables as the home loads, and not in mid-turn."""

from collections.abc import Collection, Mapping

from agentops.home.config import FILE
from agentops.home.errors import HomeError
from approvals.rules.spec import matches_any
from tools.base.errors import DeclarationError, suggestion
from tools.base.text import describe, visible
from tools.workspaces.connector import Connector, connector_for, loaded_connectors
from tools.workspaces.settings import WorkspaceSettings
from turns.coding.job import NAME as CODING

Defined = Mapping[str, type[Connector]]


def load_connectors(
    tables: Mapping[str, WorkspaceSettings], defined: Defined, agents: Collection[str]
) -> None:
    """Check each table, and only then make the toolkits' connectors known."""
    agents = [*agents, CODING]  # `agentops code` has it even where the console does not.
    for name, table in tables.items():
        connector_of_table(name, table, defined)
        for pattern in table.agents:
            # A misspelt name would put that agent in an empty local workspace, with no denials.
            if not any(matches_any(agent, [pattern]) for agent in agents):
                cause = f"No agent matches '{visible(pattern)}'.{suggestion(pattern, agents)}"
                raise HomeError(FILE, f"workspaces.{name}.agents: {cause}")
    loaded_connectors.clear()
    loaded_connectors.update(defined)


def connector_of_table(name: str, table: WorkspaceSettings, defined: Defined) -> Connector:
    try:
        return connector_for(table, defined)
    except Exception as error:  # A toolkit's connector may raise anything.
        cause = str(error) if isinstance(error, DeclarationError) else describe(error)
        raise HomeError(FILE, f"workspaces.{name}: {cause}") from None
