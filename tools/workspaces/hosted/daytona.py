"""Daytona, through version 2 of its API."""

import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial

from daytona import DEFAULT_V2_API_URL, Daytona, DaytonaConfig, DaytonaV2Client
from daytona import v2 as sdk
from pydantic import Field, PositiveFloat, PositiveInt

from tools.base.errors import DeclarationError
from tools.base.limits import SettingsTable
from tools.workspaces.by_shell.commands import KILLED
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.hosted.leased.connector import LeasedConnector
from tools.workspaces.hosted.leased.running import Running
from tools.workspaces.hosted.leased.service import GONE, OPEN, PREFIX, Service
from tools.workspaces.settings import WorkspaceSettings

ADDRESS = "DAYTONA_V2_API_URL"
RECONNECTIONS = 2


class DaytonaOptions(SettingsTable):
    image: str | None = Field(default=None, min_length=1)
    region: str | None = Field(default=None, min_length=1)
    cpu: PositiveFloat | None = None
    memory_mib: PositiveInt | None = None
    disk_mib: PositiveInt | None = None


class DaytonaConnector(LeasedConnector):
    name = "daytona"

    def __init__(self, settings: WorkspaceSettings) -> None:
        super().__init__(settings)
        self._options = self.read_options(DaytonaOptions)
        # A stray variable must not send the key anywhere that the settings do not name.
        self._url = (settings.url or DEFAULT_V2_API_URL).rstrip("/")
        if self._url != (os.environ.get(ADDRESS, "").strip().rstrip("/") or DEFAULT_V2_API_URL):
            raise DeclarationError(
                f"Daytona's SDK takes its address only from {ADDRESS}. "
                "Set that and url to the same address, or set neither."
            )

    def service(self) -> Service:
        return DaytonaService(self.token(), self._url, self._options, self.settings.network)


@lru_cache(maxsize=16)
def _client(token: str, url: str, process: int) -> Daytona:
    """Kept, as each has a thread and connections. One made before a fork is no use after it."""
    polling = sdk.SandboxEventsConfig(enabled=False)
    return Daytona(DaytonaConfig(api_key=token, otel_enabled=False, events=polling))


class DaytonaService(Service):
    title = "Daytona"

    def __init__(self, token: str, url: str, options: DaytonaOptions, network: bool) -> None:
        super().__init__(token)
        self._api: DaytonaV2Client = _client(token, url, os.getpid()).v2
        self._options, self._network = options, network

    def make(self, name: str, seconds: int) -> str:
        chosen = self._options
        size = sdk.Resources(cpu=chosen.cpu, memory_mib=chosen.memory_mib, disk_mib=chosen.disk_mib)
        create = partial(
            self._api.create,
            chosen.image,
            name=name,
            idempotency_key=name,
            region=chosen.region,
            resources=size,
            persistent=True,
            lifecycle_policy={"timeout_seconds": seconds, "on_timeout": "stop"},
        )
        try:
            return (create() if self._network else create(network_policy={"block_all": True})).id
        except sdk.SandboxTerminalStateError as error:
            self._api.delete(error.sandbox_id)  # Or its key would name the wreck for ever.
            raise WorkspaceError(self.told("could not start the sandbox", error)) from None

    def wake(self, handle: str, seconds: int) -> None:
        try:
            self._sandbox = sandbox = self._api.get(handle)
        except sdk.NotFoundError:
            raise WorkspaceError(GONE) from None
        if sandbox.state in ("stopping", "pausing"):
            sandbox.wait(until=["stopped", "paused", "started"])
        if sandbox.state in ("destroying", "destroyed"):
            raise WorkspaceError(GONE)
        if sandbox.state != "started":
            with suppress(sdk.ConflictError):  # Another task woke it first. The wait will tell.
                if sandbox.state == "stopped":
                    sandbox.start()
                elif sandbox.state == "paused":
                    sandbox.resume()
            sandbox.wait()
        if not self._network:
            _check_closed(sandbox.get_network_policy())
        sandbox.update_lifecycle_policy(timeout_seconds=seconds)

    def follow(self, script: str, cwd: str | None, env: Mapping[str, str], run: Running) -> int:
        process = self._sandbox.process.start(
            argv=["/bin/sh", "-c", script], cwd=cwd, env=env, execution_timeout=run.seconds
        )
        run.kill = partial(process.kill, signal="KILL")
        _pass_output_on(process, run)
        end = process.wait()
        if end.reason == "exited" and end.exit_code is not None:
            return end.exit_code
        if end.reason in ("signaled", "timed_out"):
            number = signal.Signals.__members__.get(f"SIG{end.signal}")
            return 128 + number if number and end.reason == "signaled" else KILLED
        raise Vanished(f"Daytona does not know how the command ended ({end.reason}).")

    def put(self, path: str, content: bytes) -> None:
        self._sandbox.fs.write_bytes(path, content)

    def remove(self, handle: str) -> None:
        sandbox = self._api.get(handle)
        is_ours = (sandbox.name or "").startswith(PREFIX)
        if is_ours and sandbox.state not in ("destroying", "destroyed"):
            sandbox.delete()

    def status_of(self, error: Exception) -> int | None:
        # The SDK gives a status to its own complaints too, such as one about a garbled answer.
        is_answer = isinstance(error, sdk.DaytonaError) and error.source != "SDK"
        return getattr(error, "status_code", None) if is_answer else None

    def says_not_running(self, error: Exception) -> bool:
        return isinstance(error, sdk.SandboxNotRunningError | sdk.SandboxWakingError)

    def refusal(self, error: Exception) -> Exception | None:
        if isinstance(error, sdk.SandboxTerminalStateError):
            return WorkspaceError(f"{self.told('lost the sandbox', error)} Start a new session.")
        return super().refusal(error)


def _check_closed(policy: sdk.NetworkPolicyInfo) -> None:
    def is_closed(rules: sdk.NetworkPolicy | None) -> bool:
        return bool(rules and rules.block_all and not (rules.allow_cidrs or rules.allow_domains))

    if not is_closed(policy.desired):
        raise WorkspaceError(OPEN)
    if not is_closed(policy.applied):
        raise Unreachable("Daytona has not yet cut the sandbox off from the network.")


def _pass_output_on(process: sdk.ProcessHandle, run: Running) -> None:
    """A broken stream is taken up where it broke. That reads the log, and runs nothing."""
    cursor, failures = None, 0
    while True:
        try:
            for event in process.stream_logs(cursor=cursor):
                cursor, failures = event.cursor, 0
                if isinstance(event, sdk.StreamLogWarningEvent):
                    run.has_lost_output = True
                elif isinstance(event, sdk.StreamLogFrameEvent):
                    streams = {"stdout": run.stdout, "stderr": run.stderr}
                    if stream := streams.get(event.frame.channel):
                        stream.write(event.frame.data)
            return
        except sdk.ConnectionError:
            if (failures := failures + 1) > RECONNECTIONS:
                raise
