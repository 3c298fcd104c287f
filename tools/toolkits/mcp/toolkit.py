import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.core.signals import request_started

from tools.base.errors import DeclarationError
from tools.declaration.rate import Rate
from tools.declaration.registry import loaded_tools
from tools.declaration.sources import SourceState, ToolSource
from tools.declaration.tool import AnyTool
from tools.toolkits.mcp.server import Server
from tools.toolkits.mcp.settings import ServerSettings


def tools(servers: dict[str, ServerSettings], home: Path) -> list[AnyTool | ToolSource]:
    """Each server, and the tools that it lists now, or listed when it last could."""
    for name, settings in servers.items():
        _check_rates(name, settings)
    sources = [Server(name, settings, home) for name, settings in servers.items()]
    listed = [tool for state in _ask(sources) for tool in state.tools.values()]
    request_started.connect(_look_again)
    return [*sources, *listed]


def _ask(servers: Sequence[Server]) -> list[SourceState]:
    with ThreadPoolExecutor(len(servers) or 1) as threads:
        list(threads.map(lambda server: asyncio.run(server.check()), servers))
    return [server.state for server in servers]


def _look_again(**_: object) -> None:
    """The web process calls no tool, and so would never learn that a server is back."""
    for source in loaded_tools.sources.values():
        source.look_again()


def _check_rates(name: str, settings: ServerSettings) -> None:
    """A fault that needs no listing to be seen stops the start, as any other in the file does."""
    for tool, options in settings.tools.items():
        try:
            if options.rate is not None:
                Rate.parse(tool, options.rate)
        except DeclarationError as error:
            raise DeclarationError(f"mcp.{name}: {error}") from None
