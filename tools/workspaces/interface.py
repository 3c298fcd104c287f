"""What every workspace can do. Paths are from its root, and none leaves it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Generic, Literal, TypeVar

from tools.workspaces.paths import Denials
from tools.workspaces.settings import WorkspaceSettings

T = TypeVar("T")

MOST_FOUND = 200
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Ran:
    stdout: str
    stderr: str
    exit_code: int
    """124 if its time ran out, and 128 plus the signal's number if one ended it."""
    timed_out: bool = False
    is_cut: bool = False
    """Output beyond `output_bytes` was dropped from the middle."""


@dataclass(frozen=True)
class Stat:
    """Of a symbolic link itself, and not of what it names."""

    is_file: bool
    is_directory: bool
    is_link: bool
    size: int
    modified_ms: int


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Found(Generic[T]):
    items: list[T]
    has_more: bool


@dataclass(frozen=True)
class Entry:
    kind: Literal["file", "executable", "link"]
    size: int
    target: str = ""
    """Of a link."""


class Workspace(ABC):
    """Its errors are those of `tools.workspaces.errors`."""

    def __init__(self, settings: WorkspaceSettings) -> None:
        self.settings = settings
        self.denials = Denials(settings.deny)

    @property
    def why_no_shell(self) -> str:
        """Empty if `exec` works."""
        return ""

    @abstractmethod
    def exec(
        self,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        stop: Event | None = None,
    ) -> Ran:
        """Run it with `sh -c`, for `command_seconds` at most. Setting `stop` ends it."""

    @abstractmethod
    def read(self, path: str) -> bytes:
        """A file over `file_bytes` is refused."""

    @abstractmethod
    def write(self, path: str, content: bytes) -> None:
        """All of it or nothing. Missing folders are made, and an existing file keeps its mode."""

    @abstractmethod
    def stat(self, path: str) -> Stat: ...

    @abstractmethod
    def readdir(self, path: str = ".") -> list[str]:
        """Sorted names, without the denied ones."""

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def mkdir(self, path: str) -> None:
        """With its parents. One that exists is left as it is."""

    @abstractmethod
    def rm(self, path: str, *, recursive: bool = False) -> None:
        """A link is removed and not followed. The root cannot be removed."""

    @abstractmethod
    def grep(
        self,
        pattern: str,
        *,
        path: str = ".",
        glob: str = "",
        ignore_case: bool = False,
        limit: int = MOST_FOUND,
    ) -> Found[Match]:
        """As `grep -E`, in the files whose names fit `glob`. It skips links, binaries and .git."""

    @abstractmethod
    def glob(self, pattern: str, *, limit: int = MOST_FOUND) -> Found[str]:
        """Sorted paths of files. `*` stays within one name, and `**/` spans any folders."""

    @abstractmethod
    def unpack(self, archive: Path) -> None:
        """Add a tar file's files, modes and links, less the denied ones."""

    @abstractmethod
    def walk(self) -> dict[str, Entry]:
        """Every file and link, but nothing denied and nothing in or named `.git`."""

    @abstractmethod
    def digests(self, paths: Collection[str]) -> dict[str, str]:
        """The SHA-256 of each that is a regular file, whatever its size."""
