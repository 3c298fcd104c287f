import os
import signal
import threading
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from pydantic import ValidationError

from agentops.home.config import FILE
from agentops.home.location import VARIABLE as HOME_VARIABLE
from agentops.management.base import ConsoleCommand, add_address_arguments
from agentops.management.commands.web import address
from tools.base.settings import LOOPBACK
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.workspace import LocalWorkspace
from tools.workspaces.remote.server import AT_ONCE, OUTPUT_BYTES, SandboxServer
from tools.workspaces.settings import LONGEST_COMMAND, WorkspaceSettings

TOKEN_VARIABLE = "AGENTOPS_SANDBOX_TOKEN"
SHORTEST_TOKEN = 16
USUAL = WorkspaceSettings()
LIMITS = {
    "command_seconds": (LONGEST_COMMAND, "the longest that a command may run"),
    "memory_mb": (USUAL.memory_mb, "for each command"),
    "processes": (USUAL.processes, "for each command"),
    "output_bytes": (OUTPUT_BYTES, "kept of each of a command's two streams"),
    "file_bytes": (USUAL.file_bytes, "the largest file that `read` gives"),
}


class Command(ConsoleCommand):
    help = (
        "Serve a folder as a remote workspace, with its commands confined by bubblewrap. Clients "
        f"must send the token that is in ${TOKEN_VARIABLE}. It needs no home or database."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--root", required=True, type=Path, metavar="DIR", help="the folder to serve")
        add_address_arguments(parser)
        many: dict[str, Any] = {"action": "append", "default": []}
        add("--deny", metavar="PATH", help="a file or folder in the root to keep closed", **many)
        add("--read-only", metavar="DIR", help="a folder for commands to see too", **many)
        add("--network", action="store_true", help="let commands use the network")
        for name, (default, meaning) in LIMITS.items():
            words = f"{meaning}; default: {default}"
            add(_option(name), type=int, default=default, metavar="N", help=words)
        words = f"operations at a time; default: {AT_ONCE}"
        add("--at-once", type=int, default=AT_ONCE, metavar="N", help=words)

    def handle(self, *args: Any, host: str, port: int, at_once: int, **options: Any) -> None:
        if at_once < 1:
            raise CommandError("--at-once: Give a number above 0.")
        token, workspace = _token(), _workspace(options["root"], _settings(options))
        try:
            served = (workspace.root, token, workspace.settings)
            server = SandboxServer((host, port), *served, at_once=at_once)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", error)
            message = f"Cannot listen on {host} port {port}: {cause}. Try another --port or --host."
            raise CommandError(message) from None
        if workspace.why_no_shell:
            why = workspace.why_no_shell.partition(" Or set ")[0]
            self.stderr.write(f"{why} Until then `exec` is refused, and a console needs it.")
        if host not in LOOPBACK:
            self.stderr.write("This is plain HTTP. Put TLS in front, or use a private network.")
        for each in (signal.SIGTERM, signal.SIGINT):
            # `shutdown` waits for the loop below, which a handler has interrupted.
            signal.signal(each, lambda *_: threading.Thread(target=server.shutdown).start())
        with server:
            self.stdout.write(f"Serving {workspace.root} at {address(host, port)}/")
            self.stdout.flush()
            server.serve_forever(poll_interval=0.1)


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _token() -> str:
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise CommandError(
            f"Set {TOKEN_VARIABLE} to a secret of {SHORTEST_TOKEN} or more ASCII characters. "
            "`openssl rand -hex 32` makes one."
        )
    return token


def _settings(options: dict[str, Any]) -> WorkspaceSettings:
    shown = [Path(each).absolute() for each in options["read_only"]]
    if missing := [each for each in shown if not each.exists()]:
        raise CommandError(f"--read-only: There is no folder {missing[0]}.")
    given = {name: options[name] for name in (*LIMITS, "deny", "network")}
    try:
        return WorkspaceSettings(**given, read_only=list(map(str, shown)))
    except ValidationError as error:
        first = error.errors()[0]
        why = first["msg"].removeprefix("Value error, ")
        raise CommandError(f"{_option(str(first['loc'][0]))}: {why}.") from None


def _workspace(root: Path, settings: WorkspaceSettings) -> LocalWorkspace:
    # We read no home, so we could not tell which of its files to deny.
    for home in (root, Path(os.environ.get(HOME_VARIABLE, "."))):
        if (home / FILE).exists() and home.resolve().is_relative_to(root.resolve()):
            raise CommandError(f"--root: It holds a console's {FILE}. Serve another folder.")
    try:
        return LocalWorkspace(root, settings)
    except WorkspaceError as error:
        raise CommandError(f"--root: {error}") from None
