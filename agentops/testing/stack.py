"""Real web and worker processes on a home of your choosing."""

import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from agentops.management import lifeline
from agentops.management.child import COMMAND
from agentops.testing import clock, faults
from agentops.testing.client import Client

T = TypeVar("T")

PASSWORD = "correct horse battery staple"
# A stack must reach neither the caller's database nor the caller's model account.
NOT_INHERITED = ("AGENTOPS_", "ANTHROPIC_", "DATABASE_URL", "DJANGO_", "OPENAI_", "OTEL_")


def wait_until(condition: Callable[[], T | None], what: str = "", *, seconds: float = 60) -> T:
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds:g} seconds for {what or 'a condition'}.")
        time.sleep(0.05)
    return value


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def with_loopback(hosts: str | None) -> str:
    """Or the SDK would ask the caller's proxy for the scripted model."""
    return hosts if hosts == "*" else ",".join(filter(None, [hosts, "127.0.0.1"]))


class Stack:
    """Leaving it ends every process that it started, and their children.

    If its own process is killed first, they notice and stop.
    """

    def __init__(self, home: Path, environment: Mapping[str, str] | None = None) -> None:
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.clock = clock.MovableClock(home / "clock")
        self.faults = faults.Faults(home / "faults")
        self.environment = {
            **{key: each for key, each in os.environ.items() if not key.startswith(NOT_INHERITED)},
            "AGENTOPS_HOME": str(home),
            "AGENTOPS_PASSWORD": PASSWORD,
            "PYTHONUNBUFFERED": "1",
            "no_proxy": with_loopback(os.environ.get("no_proxy") or os.environ.get("NO_PROXY")),
            clock.VARIABLE: str(self.clock.path),
            faults.VARIABLE: str(self.faults.folder),
            **(environment or {}),
        }
        self._started: dict[subprocess.Popen[bytes], int] = {}  # Each with its lifeline.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in list(self._started):
            self.kill(process)

    @property
    def log(self) -> str:
        """All that the started processes have printed."""
        path = self.home / "stack.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def run(
        self, *arguments: str, check: bool = True, seconds: float = 120
    ) -> subprocess.CompletedProcess[str]:
        """Run an `agentops` command to its end."""
        done = subprocess.run(
            [*COMMAND, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=seconds,
        )
        if check and done.returncode:
            raise AssertionError(f"agentops {arguments[0]} failed: {done.stderr}")
        return done

    def add_user(self, name: str, *roles: str) -> Client:
        printed = self.run("adduser", name, *(f"--role={role}" for role in roles), "--token").stdout
        return Client(self.port, printed.split()[-1])

    def start(self, *arguments: str, **environment: str) -> subprocess.Popen[bytes]:
        """Start an `agentops` command, in a process group of its own."""
        theirs, ours = os.pipe()
        with (self.home / "stack.log").open("ab") as log, os.fdopen(theirs):
            process = subprocess.Popen(
                [*COMMAND, *arguments],
                env=self.environment | environment | {lifeline.VARIABLE: str(theirs)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs],
                start_new_session=True,
            )
        self._started[process] = ours
        return process

    def start_web(self) -> subprocess.Popen[bytes]:
        process = self.start("web", f"--port={self.port}")
        self.wait_for_web(process)
        return process

    def start_worker(self, **environment: str) -> subprocess.Popen[bytes]:
        return self.start("worker", **environment)

    def wait_for_web(self, process: subprocess.Popen[bytes]) -> None:
        wait_until(lambda: process.poll() is not None or self._is_serving(), "the web process")
        if process.poll() is not None:
            raise AssertionError(f"The web process ended: {self.log}")

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        """SIGKILL a started command with all its children, as a power cut would."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(self._started.pop(process))

    def wait_for_status(self, client: Client, turn_id: str, *statuses: str) -> Any:
        """Return the turn once it has one of the statuses."""

        def reached() -> Any:
            turn = client.turn(turn_id)
            if turn["status"] in ("completed", "cancelled") and turn["status"] not in statuses:
                raise AssertionError(f"The turn ended before it was {statuses[0]}: {turn}")
            return turn if turn["status"] in statuses else None

        return wait_until(reached, f"turn {turn_id} to be {' or '.join(statuses)}")

    def _is_serving(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)
        with suppress(OSError, http.client.HTTPException), closing(connection):
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        return False
