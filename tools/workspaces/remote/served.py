"""The protocol's operations, on a local workspace as one request has narrowed it."""

from collections.abc import Callable
from pathlib import Path
from threading import Event

from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.local.denying import LocalDenials
from tools.workspaces.local.workspace import LocalWorkspace
from tools.workspaces.paths import ROOT, Denials, is_within, normal, shown
from tools.workspaces.remote.protocol import Exec, Executed, Narrowing, Operation, Remove, Write
from tools.workspaces.settings import WorkspaceSettings

LIMITS = ("output_bytes", "memory_mb", "processes")


class Served:
    def __init__(self, root: Path, settings: WorkspaceSettings, narrowing: Narrowing) -> None:
        """`root` is reached through no link."""
        self._folder = folder = narrowing.folder or ROOT
        own = Denials(settings.deny)
        # With what a denied link leads to, which could not be traced from inside the folder.
        traced = own if folder == ROOT else LocalDenials(root, settings).hidden
        traced.check(folder)
        if not (root / folder).is_dir():
            raise Missing(f"There is no folder {shown(folder)}.")
        # What the server denies under its root, it also denies under each session's folder.
        inside = [each.partition("/")[2] for each in traced.prefixes if _starts(each, folder)]
        changes = {
            "deny": [*own.prefixes, *inside, *narrowing.deny],
            "network": settings.network and narrowing.network,
        }
        for name in LIMITS:
            changes[name] = min(getattr(each, name) or 2**62 for each in (settings, narrowing))
        if ROOT in map(normal, narrowing.deny):
            raise Denied("The root itself cannot be denied.")
        self.workspace = LocalWorkspace(root / folder, settings.model_copy(update=changes))
        if self.workspace.root != root / folder:
            raise Denied(f"{shown(folder)} is a link, not a folder.")

    def perform(self, operation: Operation, stop: Event) -> object:
        if isinstance(operation, Exec):
            return self._exec(operation, stop)
        path = self._inside(operation.path)
        if isinstance(operation, Write):
            return self._write(path, operation)
        if isinstance(operation, Remove):
            self.workspace.rm(path, recursive=bool(operation.recursive))
            return {}
        others: dict[str, Callable[[str], object]] = {
            "read": self._read,
            "stat": self._stat,
            "readdir": self.workspace.readdir,
            "exists": self.workspace.exists,
            "mkdir": self.workspace.mkdir,
        }
        return {} if (result := others[operation.op](path)) is None else result

    def _inside(self, path: str) -> str:
        if self._folder == ROOT:
            return path
        if not is_within(whole := normal(path), self._folder):
            raise Denied(f"'{shown(path)}' leaves the workspace.")
        return whole.partition("/")[2] or ROOT

    def _exec(self, asked: Exec, stop: Event) -> object:
        cwd = self._inside(asked.cwd or self._folder)
        timeout = asked.timeout_ms and asked.timeout_ms / 1000
        ran = self.workspace.exec(asked.command, cwd=cwd, env=asked.env, timeout=timeout, stop=stop)
        # Our own two fields are left out unless they are true.
        return Executed(**vars(ran)).model_dump(by_alias=True, exclude_defaults=True)

    def _write(self, path: str, asked: Write) -> object:
        try:
            content = asked.decoded()
        except ValueError:
            raise WorkspaceError("contentBase64 is not base64. Nothing was written.") from None
        self.workspace.write(path, content)
        return {}

    def _read(self, path: str) -> str:
        try:
            return self.workspace.read(path).decode()
        except UnicodeDecodeError:
            raise WorkspaceError(
                f"{shown(path)} is not UTF-8, so no string can carry it. Use exec with base64."
            ) from None

    def _stat(self, path: str) -> object:
        stat = self.workspace.stat(path)
        return {
            "isFile": stat.is_file,
            "isDirectory": stat.is_directory,
            "isSymbolicLink": stat.is_link,
            "size": stat.size,
            "modifiedUnixMs": stat.modified_ms,
        }


def _starts(prefix: str, folder: str) -> bool:
    return prefix.lower().startswith(f"{folder.lower()}/")
