"""A workspace behind a URL.

Nearly all goes through `exec`. The protocol's `read` gives a string, which cannot carry every file,
and another maker's server would follow a link to a path that only we deny.
"""

import base64
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tools.base.text import storable
from tools.workspaces.by_shell import ShellWorkspace
from tools.workspaces.errors import Denied, Missing, Unreachable, Vanished, WorkspaceError
from tools.workspaces.interface import Ran
from tools.workspaces.paths import ROOT, Denials
from tools.workspaces.remote.protocol import DENIED, NARROWING, Executed, Narrowing
from tools.workspaces.remote.wire import Wire
from tools.workspaces.settings import WorkspaceSettings

ANSWER_SECONDS = 15
FILE_SECONDS = 300
OUR_PROCESSES = 16
"""Room for the scripts that we wrap around a command, or send in place of one."""
GONE = "The workspace's folder is no longer in the sandbox. Start a new session."
PREFIXES = TypeAdapter(list[str])


class RemoteWorkspace(ShellWorkspace):
    def __init__(self, wire: Wire, root: str, settings: WorkspaceSettings) -> None:
        """`root` is the served root, `.`, or the name of a folder in it."""
        super().__init__(root, settings)
        self._wire = wire
        self._is_guarded = False
        """Whether the server has said that it holds its own operations to the denied paths."""

    def write(self, path: str, content: bytes) -> None:
        try:
            super().write(path, content)
        except WorkspaceError as error:
            if not self._may_be_frozen(error):
                raise
            self._directly("write", path, contentBase64=base64.b64encode(content).decode())

    def mkdir(self, path: str) -> None:
        try:
            super().mkdir(path)
        except WorkspaceError as error:
            if not self._may_be_frozen(error):
                raise
            self._directly("mkdir", path)

    def rm(self, path: str, *, recursive: bool = False) -> None:
        if recursive:
            self.denials.check(path)
            self.check_in()
            if self._is_guarded:  # A script could empty the folder, and then fail to remove it.
                self._directly("rm", path, recursive=True)
                return
        try:
            super().rm(path, recursive=recursive)
        except WorkspaceError as error:
            if not self._may_be_frozen(error):
                raise
            self._directly("rm", path, recursive=False)

    def _may_be_frozen(self, error: WorkspaceError) -> bool:
        """To our server's commands, a folder that holds a denied link is read-only."""
        return self._is_guarded and not isinstance(error, Denied | Missing)

    def _directly(self, op: str, path: str, **fields: object) -> None:
        request = {"op": op, "path": f"{self.root}/{self.denials.check(path)}", **fields}
        self._wire.result_of(
            self._wire.send(request, {NARROWING: self._narrowing(None)}, FILE_SECONDS)
        )

    def unpack(self, archive: Path) -> None:
        self.check_in()
        super().unpack(archive)

    def check_in(self) -> None:
        """Learn what the server denies, before work that would stop half way at such a path."""
        try:
            is_there = self._send({"op": "exists", "path": self.root}, ANSWER_SECONDS)
        except Vanished as error:
            raise Unreachable(str(error)) from None
        if is_there is not True:
            raise WorkspaceError(GONE)

    def _exec(
        self,
        command: str,
        cwd: str,
        env: Mapping[str, str],
        timeout: float,
        stop: Event | None,
        output_bytes: int,
    ) -> Ran:
        request = {"op": "exec", "command": command, "cwd": cwd, "env": dict(env)}
        timed = {**request, "timeoutMs": math.ceil(timeout * 1000)}
        answer = self._send(timed, timeout + ANSWER_SECONDS, stop, output_bytes)
        try:
            ran = Executed.model_validate(answer)
        except ValidationError:
            raise Vanished("The sandbox's answer does not say how the command ended.") from None
        stdout, stderr = storable(ran.stdout), storable(ran.stderr)
        return Ran(stdout, stderr, ran.exit_code, ran.timed_out, ran.is_cut)

    def _put(self, path: str, content: bytes) -> None:
        encoded = base64.b64encode(content).decode()
        self._send({"op": "write", "path": path, "contentBase64": encoded}, FILE_SECONDS)

    def _send(
        self,
        request: Mapping[str, Any],
        seconds: float,
        stop: Event | None = None,
        output_bytes: int | None = None,
    ) -> Any:
        reply = self._wire.send(request, {NARROWING: self._narrowing(output_bytes)}, seconds, stop)
        with suppress(ValidationError, Denied):
            theirs = PREFIXES.validate_json(reply.headers.get(DENIED, "[]"))
            self.denials = Denials([*self.denials.prefixes, *theirs])
            self._is_guarded = bool(theirs)
        try:
            return self._wire.result_of(reply)
        except Missing:  # The only path that we have named is the root.
            raise WorkspaceError(GONE) from None

    def _narrowing(self, output_bytes: int | None) -> str:
        narrowing = Narrowing(
            folder=None if self.root == ROOT else self.root,
            deny=self.settings.deny,
            network=self.settings.network,
            output_bytes=output_bytes,
            memory_mb=self.settings.memory_mb,
            processes=self.settings.processes + OUR_PROCESSES,
        )
        return json.dumps(narrowing.model_dump(by_alias=True))  # In ASCII, as a header must be.
