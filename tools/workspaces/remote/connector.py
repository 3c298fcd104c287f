"""Workspaces on a server: its root, or with `git.repository` a folder in it for each session."""

import re

from tools.base.errors import DeclarationError
from tools.workspaces.connector import Connector
from tools.workspaces.errors import Missing, WorkspaceError
from tools.workspaces.paths import ROOT, shown
from tools.workspaces.remote.protocol import FOLDER
from tools.workspaces.remote.wire import Wire
from tools.workspaces.remote.workspace import FILE_SECONDS, RemoteWorkspace
from tools.workspaces.settings import REMOTE, WorkspaceSettings

PREFIX = "session-"
MOST_SEEN = 1000

_seen: set[tuple[str | None, str]] = set()
"""Folders found by this process. Every call attaches, and must not cost a second round trip.

If another process has removed one since, the operation itself says so.
"""


class RemoteConnector(Connector):
    name = REMOTE

    def __init__(self, settings: WorkspaceSettings) -> None:
        super().__init__(settings)
        if settings.read_only:
            raise DeclarationError(
                "read_only names this machine's folders. Give the server --read-only instead."
            )

    @property
    def is_shared(self) -> bool:
        return not self.settings.git.repository

    def create(self, key: str) -> str:
        if self.is_shared:
            return ROOT
        self._ask(op="mkdir", path=(handle := _checked(PREFIX + key)))
        return handle

    def attach(self, handle: str) -> RemoteWorkspace:
        root = ROOT if handle == ROOT else _checked(handle)
        workspace = RemoteWorkspace(self._wire(), root, self.settings)
        if root != ROOT and (place := (self.settings.url, root)) not in _seen:
            workspace.check_in()
            if len(_seen) >= MOST_SEEN:
                _seen.clear()
            _seen.add(place)
        return workspace

    def destroy(self, handle: str) -> None:
        if handle == ROOT:
            return
        _seen.discard((self.settings.url, handle))
        try:
            self._ask(op="rm", path=_checked(handle), recursive=True)
        except Missing:
            pass
        except WorkspaceError:  # Another maker's server does not tell its errors apart.
            if self._ask(op="exists", path=_checked(handle)) is not False:
                raise

    def _ask(self, **request: object) -> object:
        wire = self._wire()
        return wire.result_of(wire.send(request, {}, FILE_SECONDS))

    def _wire(self) -> Wire:
        has_token = self.settings.token_env or self.settings.token_file
        return Wire(str(self.settings.url), self.token() if has_token else "")


def _checked(handle: str) -> str:
    if not (handle.startswith(PREFIX) and re.fullmatch(FOLDER, handle)):
        raise WorkspaceError(f"'{shown(handle)}' is not the name of a session's folder.")
    return handle
