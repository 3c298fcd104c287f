"""Running git so that it runs nothing else: no hook, filter, monitor, prompt or lazy fetch."""

import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

from tools.base.text import shorten, visible
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.denying import beyond_agents

SECONDS = 240
ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
CONFIG = (
    ("core.attributesFile", os.devnull),
    ("core.excludesFile", os.devnull),
    ("core.fsmonitor", "false"),
    ("core.hooksPath", os.devnull),
    ("core.safecrlf", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
)

Done = subprocess.CompletedProcess[bytes]

_in_use: ContextVar[str] = ContextVar("folder_in_use", default="")


class GitFailed(WorkspaceError):
    """Around a change that others can see, catch it: it does not prove that nothing happened."""


@dataclass(frozen=True)
class Git:
    folder: Path
    """The git directory."""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    config: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """It travels in the environment, as other users can read a command line."""
    is_sealed: bool = True

    def using(self, *config: tuple[str, str], **env: str) -> Self:
        return replace(self, env={**self.env, **env}, config=(*self.config, *config))

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self.attempt(*arguments, given=given)
        if done.returncode:
            raise GitFailed(f"git {arguments[0]} failed. {said(done.stderr)}")
        return done.stdout

    def line(self, *arguments: str, given: bytes = b"") -> str:
        return decoded(self.run(*arguments, given=given)).removesuffix("\n")

    def fields(self, *arguments: str, given: bytes = b"") -> list[str]:
        """The output of a command with `-z`."""
        return decoded(self.run(*arguments, given=given)).split("\0")[:-1]

    def answer(self, *arguments: str) -> str:
        """Empty if git says no."""
        done = self.attempt(*arguments)
        return "" if done.returncode else decoded(done.stdout).removesuffix("\n")

    def attempt(self, *arguments: str, given: bytes = b"") -> Done:
        with self.started(*arguments) as process:
            try:
                out, errors = process.communicate(given, SECONDS)
            except subprocess.TimeoutExpired:
                raise GitFailed(f"git {arguments[0]} took over {SECONDS} seconds.") from None
        return Done(arguments, process.returncode, out, errors)

    @contextmanager
    def started(
        self, *arguments: str, source: IO[bytes] | int = subprocess.PIPE
    ) -> Iterator[subprocess.Popen[bytes]]:
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.env.get("GIT_WORK_TREE", self.folder),
                env=self._environment(),
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # So ssh has no terminal on which to ask.
            )
        except OSError as error:
            raise GitFailed(f"git could not be started. Is it installed? {error}") from None
        with process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def _environment(self) -> dict[str, str]:
        fixed, config = (ENVIRONMENT, (*CONFIG, *self.config)) if self.is_sealed else ({}, ())
        env = {**fixed, "PATH": search_path(_in_use.get()), "GIT_DIR": str(self.folder), **self.env}
        for at, (key, value) in enumerate(config):
            env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
        return env | {"GIT_CONFIG_COUNT": str(len(config))}


def search_path(folder: str) -> str:
    """The PATH, less what an agent can write to, such as a checkout's active virtualenv."""
    listed = (Path(each) for each in os.get_exec_path() if each.startswith("/"))
    return os.pathsep.join(map(str, beyond_agents(listed, folder))) or os.defpath


@contextmanager
def no_programs_from(folder: str) -> Iterator[None]:
    """For a workspace's folder, which the settings do not name if `agentops code` did."""
    token = _in_use.set(folder)
    try:
        yield
    finally:
        _in_use.reset(token)


def decoded(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def joined(fields: Iterable[str]) -> bytes:
    """The input of a command with `-z`."""
    return b"".join(encoded(each) + b"\0" for each in fields)


def said(output: bytes) -> str:
    return visible(shorten(" ".join(output.decode(errors="replace").split()), 600))
