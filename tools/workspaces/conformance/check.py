"""One check, and the scratch folder in which it works."""

import io
import secrets
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.base.text import describe, shorten
from tools.workspaces.interface import Workspace
from tools.workspaces.settings import WorkspaceSettings

Attach = Callable[[WorkspaceSettings], Workspace]


class Failed(AssertionError):
    """The workspace did not do what the interface promises."""


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Program:
    content: bytes


Tree = Mapping[str, bytes | Link | Program]


@dataclass(frozen=True)
class Scratch:
    """A folder that nobody else has. `scratch / "a"` is a path in it."""

    workspace: Workspace
    folder: str
    attach: Attach

    def __truediv__(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def under(self, **changes: Any) -> Workspace:
        """The same workspace, with other settings."""
        return self.attach(self.workspace.settings.model_copy(update=changes))

    def denying(self, *names: str) -> Workspace:
        return self.under(deny=[*self.workspace.settings.deny, *(self / each for each in names)])

    def fill(self, tree: Tree, through: Workspace | None = None) -> None:
        with tempfile.TemporaryDirectory() as folder:
            with tarfile.open(archive := Path(folder) / "tree.tar", "w") as tar:
                for name, what in tree.items():
                    tar.addfile(*_member(self / name, what))
            (through or self.workspace).unpack(archive)


def _member(path: str, what: bytes | Link | Program) -> tuple[tarfile.TarInfo, io.BytesIO | None]:
    member = tarfile.TarInfo(path)
    if isinstance(what, Link):
        member.type, member.linkname = tarfile.SYMTYPE, what.target
        return member, None
    content, member.mode = (what.content, 0o755) if isinstance(what, Program) else (what, 0o644)
    member.size = len(content)
    return member, io.BytesIO(content)


Body = Callable[[Workspace, Scratch], None]


@dataclass(frozen=True)
class Check:
    body: Body
    needs_shell: bool = False

    @property
    def name(self) -> str:
        return self.body.__name__.replace("_", " ")

    def __call__(self, workspace: Workspace, attach: Attach) -> None:
        """Raise if it fails. `attach` opens the same workspace under other settings."""
        folder = f"agentops-check-{secrets.token_hex(6)}"
        workspace.mkdir(folder)
        try:
            self.body(workspace, Scratch(workspace, folder, attach))
        except BaseException:
            with suppress(Exception):  # The first fault is the one to report.
                workspace.rm(folder, recursive=True)
            raise
        workspace.rm(folder, recursive=True)


class Checks(list[Check]):
    """Decorate a function with one of these to add it."""

    def __init__(self, *, needs_shell: bool = False) -> None:
        self._needs_shell = needs_shell

    def __call__(self, body: Body) -> Body:
        self.append(Check(body, self._needs_shell))
        return body


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Failed(f"{what}: got {shorten(repr(got), 300)}, not {shorten(repr(wanted), 300)}.")


@contextmanager
def refused(what: str, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind:
        return
    except Exception as error:
        raise Failed(f"{what} must raise {kind.__name__}, not {describe(error)}") from error
    raise Failed(f"{what} must raise {kind.__name__}, and raised nothing.")
