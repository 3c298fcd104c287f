"""`run.workspace`. Each method is one call of a `workspace_*` tool, and so one recorded step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tools.declaration.files import File
from tools.workspaces.interface import MOST_FOUND, Found, Match, Stat


@dataclass(frozen=True)
class CommandResult:
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None
    """None if it was interrupted."""
    timed_out: bool = False
    is_cut: bool = False
    interrupted: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @classmethod
    def of(cls, result: object) -> "CommandResult":
        """An operator who settles a doubt may have given any result, or none."""
        if isinstance(result, dict) and "exit_code" in result:
            return cls(**{key: result[key] for key in result if key in cls.__annotations__})
        return cls(interrupted=True)


class RunWorkspace:
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def exec(
        self,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        given = {"cwd": cwd, "env": env, "timeout_seconds": timeout}
        return CommandResult.of(self._call("workspace_exec", command=command, **given))

    def read(self, path: str) -> str:
        return str(self._call("workspace_read", path=path))

    def attach(self, path: str) -> File:
        """Any file, as one of the session's."""
        return File(**self._call("workspace_attach", path=path))

    def write(self, path: str, content: str | File) -> None:
        self._call("workspace_write", path=path, content=content)

    def edit(self, path: str, old: str, new: str, *, everywhere: bool = False) -> None:
        self._call("workspace_edit", path=path, old=old, new=new, everywhere=everywhere)

    def grep(
        self,
        pattern: str,
        *,
        path: str = ".",
        glob: str = "",
        ignore_case: bool = False,
        limit: int = MOST_FOUND,
    ) -> Found[Match]:
        given = {"path": path, "glob": glob, "ignore_case": ignore_case, "limit": limit}
        found = self._call("workspace_grep", pattern=pattern, **given)
        return Found([Match(**each) for each in found["matches"]], found["has_more"])

    def glob(self, pattern: str, *, limit: int = MOST_FOUND) -> Found[str]:
        found = self._call("workspace_glob", pattern=pattern, limit=limit)
        return Found(found["paths"], found["has_more"])

    def stat(self, path: str) -> Stat:
        return Stat(**self._call("workspace_stat", path=path))

    def readdir(self, path: str = ".") -> list[str]:
        return list(self._call("workspace_readdir", path=path))

    def exists(self, path: str) -> bool:
        return bool(self._call("workspace_exists", path=path))

    def mkdir(self, path: str) -> None:
        self._call("workspace_mkdir", path=path)

    def rm(self, path: str, *, recursive: bool = False) -> None:
        self._call("workspace_rm", path=path, recursive=recursive)
