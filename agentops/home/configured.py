"""The toolkits that agentops.toml turns on. One that is off is never imported."""

import importlib
from pathlib import Path

from agentops.home.config import FILE, Config
from agentops.home.errors import HomeError
from tools.base.errors import DeclarationError, lacking
from tools.declaration.tool import AnyTool

EXTRAS = {
    "mail": "mail",
    "sql": "sql",
    "http": "http",
    "fetch": "http",
    "documents": "documents",
    "mcp": "mcp",
}
"""By the name of a toolkit's table, the extra that installs what it needs."""


def configured_tools(config: Config, home: Path) -> dict[str, AnyTool]:
    found: dict[str, AnyTool] = {}
    for table in EXTRAS:
        for tool in _tools_of(table, config, home):
            if found.setdefault(tool.name, tool) is not tool:
                raise HomeError(FILE, f"Two of its tables make a tool named {tool.name}.")
    return found


def not_installed(table: str, extra: str, error: ModuleNotFoundError) -> HomeError:
    return HomeError(FILE, f"[{table}] {lacking(error, extra)}")


def _tools_of(table: str, config: Config, home: Path) -> list[AnyTool]:
    if not (chosen := getattr(config, table)):
        return []
    try:
        return list(importlib.import_module(f"tools.toolkits.{table}.toolkit").tools(chosen, home))
    except ModuleNotFoundError as error:
        raise not_installed(table, EXTRAS[table], error) from None
    except DeclarationError as error:
        raise HomeError(FILE, str(error)) from None
