"""The `[gateway]` table as an agent of the home. Workers need it too, so it imports no SDK."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from agentops.gateway.settings import GatewaySettings
from agentops.home.config import FILE
from agentops.home.configured import not_installed
from agentops.home.errors import HomeError
from tools.base.errors import DeclarationError, require_modules, suggestion
from tools.base.text import visible
from tools.declaration.tool import AnyTool
from turns.gateway.playbook import GatewayPlaybook
from turns.gateway.serving import could_name, is_servable
from turns.planners.playbook.declaration import Playbook


def declared_gateway(
    chosen: GatewaySettings, tools: Mapping[str, AnyTool], servers: Collection[str]
) -> Playbook:
    """`servers` are the names of the `[mcp]` tables, whose tools may come later."""
    try:
        require_modules("mcp")
    except ModuleNotFoundError as error:
        raise not_installed("gateway", "mcp", error) from None
    servable = [name for name in tools if is_servable(name, tools)]
    for glob in chosen.tools:
        if could_name(glob, servers) or any(fnmatchcase(name, glob) for name in servable):
            continue
        if glob in tools:
            raise HomeError(FILE, f"gateway.tools: {glob} works only inside the console's agents.")
        hint = suggestion(glob, servable)
        raise HomeError(FILE, f"gateway.tools: No tool matches '{visible(glob)}'.{hint}")
    try:
        return GatewayPlaybook(team=chosen.team)
    except DeclarationError as error:
        raise HomeError(FILE, str(error)) from None
