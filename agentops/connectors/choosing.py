"""Which connector `agentops connector test NAME` means, and under which settings."""

import re
from collections.abc import Mapping
from pathlib import Path

from agentops.home.config import FILE, read_config
from agentops.home.toolkits import import_toolkits
from agentops.home.workspaces import connector_of_table
from tools.base.errors import DeclarationError, Invalid, suggestion
from tools.base.text import visible
from tools.workspaces.connector import OURS, Connector, connector_for
from tools.workspaces.settings import LOCAL, REMOTE, WorkspaceSettings


def choose(home: Path, name: str) -> tuple[Connector, str]:
    """Also say where its settings came from."""
    tables, defined = read_config(home).workspaces, import_toolkits(home).connectors
    if table := _table_for(name, tables):
        return connector_of_table(table, tables[table], defined), f"[workspaces.{table}]"
    if name not in OURS and name not in defined:
        known = sorted({*OURS, *defined, *tables})
        hint = suggestion(name, known) or f" There are: {', '.join(known)}."
        raise Invalid(f"No connector or [workspaces] table is named '{visible(name)}'.{hint}")
    remedy = f"Give it a [workspaces] table in {FILE}, and test that."
    if name == REMOTE:
        raise Invalid(f"A remote workspace needs its url. {remedy}")
    variable = None if name == LOCAL else key_variable(name)
    try:
        connector = connector_for(WorkspaceSettings(connector=name, token_env=variable), defined)
    except DeclarationError as error:
        raise Invalid(f"The connector {name} does not work without settings. {error}") from None
    return connector, "the default settings" + (f" and the key in {variable}" if variable else "")


def key_variable(name: str) -> str:
    return re.sub(r"^[^A-Z]+|[^A-Z0-9]", "_", name.upper()) + "_API_KEY"


def _table_for(name: str, tables: Mapping[str, WorkspaceSettings]) -> str:
    if name in tables:
        return name
    using = [each for each, table in tables.items() if table.kind == name != LOCAL]
    if len(using) > 1:
        raise Invalid(f"Several tables use the connector {name}. Name one: {', '.join(using)}.")
    return using[0] if using else ""
