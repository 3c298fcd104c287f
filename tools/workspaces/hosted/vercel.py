"""Vercel Sandbox. A named sandbox runs in one session after another, with a snapshot between."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import TextIO, cast

from pydantic import Field, PositiveInt
from vercel.sandbox import sync as sdk

from tools.base import clock
from tools.base.limits import SettingsTable
from tools.workspaces.errors import Unreachable, WorkspaceError
from tools.workspaces.hosted.leased.connector import LeasedConnector
from tools.workspaces.hosted.leased.running import Running
from tools.workspaces.hosted.leased.service import GONE, OPEN, PREFIX, Service
from tools.workspaces.settings import WorkspaceSettings

NOT_RUNNING = ("sandbox_stopped", "sandbox_stopping", "sandbox_snapshotting")
USABLE = (sdk.SandboxStatus.PENDING, sdk.SandboxStatus.RUNNING)
LONGEST_KEPT_DAYS = 3650


class VercelOptions(SettingsTable):
    team_id: str = Field(min_length=1)
    project_id: str = Field(min_length=1)
    image: str | None = Field(default=None, min_length=1)
    region: str | None = Field(default=None, min_length=1)
    vcpus: PositiveInt | None = None


class VercelConnector(LeasedConnector):
    name = "vercel"

    def __init__(self, settings: WorkspaceSettings) -> None:
        super().__init__(settings)
        self._options = self.read_options(VercelOptions)

    def service(self) -> Service:
        return VercelService(self.token(), self._options, self.settings)


@lru_cache(maxsize=16)
def _client(who: sdk.SandboxCredentials, url: str | None, process: int) -> sdk.SyncSandboxClient:
    """Kept for its connections, which a forked process must not share."""
    os.environ["VERCEL_SANDBOX_TELEMETRY_DISABLED"] = "1"  # The SDK has no other switch.
    options = sdk.SandboxServiceOptions(base_url=url, credentials_factory=lambda: who)
    return sdk.SyncSandboxClient.create(options=options)


class VercelService(Service):
    title = "Vercel"

    def __init__(self, token: str, options: VercelOptions, settings: WorkspaceSettings) -> None:
        super().__init__(token)
        who = sdk.SandboxCredentials(token, options.team_id, options.project_id)
        self._api = _client(who, settings.url, os.getpid())
        self._options, self._settings = options, settings

    def make(self, name: str, seconds: int) -> str:
        chosen, policy = self._options, sdk.NetworkPolicy
        kept = timedelta(days=min(self._settings.lifetime_days + 1, LONGEST_KEPT_DAYS))
        sandbox, _ = self._api.get_or_create_sandbox(
            name=name,
            image=chosen.image,
            region=chosen.region,
            resources=sdk.SandboxResources(vcpus=chosen.vcpus) if chosen.vcpus else None,
            execution_time_limit=seconds,
            network_policy=policy.allow_all() if self._settings.network else policy.deny_all(),
            persistent=True,
            snapshot_expiration=kept,
            snapshot_retention=sdk.SnapshotRetention(count=1),
        )
        return sandbox.name

    def wake(self, handle: str, seconds: int) -> None:
        try:
            sandbox = self._api.resume_sandbox(name=handle)
        except sdk.SandboxApiError as error:
            if error.status_code == 404 or error.code == "snapshot_not_found":
                raise WorkspaceError(GONE) from None
            raise
        if not (session := sandbox.current_session) or session.status not in USABLE:
            raise Unreachable("Vercel has not yet started the sandbox.")
        policy = session.network_policy or sandbox.network_policy
        if not self._settings.network and not (policy and policy.mode == "deny-all"):
            raise WorkspaceError(OPEN)
        # Through the sandbox, the SDK would send a request again by itself. A session's never does.
        self._session = session
        self._extend(seconds)

    def _extend(self, seconds: int) -> None:
        session = self._session
        began_ms = session.started_at or session.requested_at
        if began_ms and (limit := session.execution_time_limit):
            left = began_ms / 1000 + limit.total_seconds() - clock.now().timestamp()
            if seconds - left > 5:
                # A plan limits a session's length. At that limit it stops, and the next begins.
                with suppress(sdk.SandboxApiError):
                    session.extend_execution_time_limit(round(seconds - left))

    def follow(self, script: str, cwd: str | None, env: Mapping[str, str], run: Running) -> int:
        def started(process: sdk.SyncProcess) -> None:
            run.kill = process.kill

        return self._session.run_process(
            "/bin/sh",
            ["-c", script],
            cwd=cwd,
            env=env,
            kill_after=run.seconds,
            stdout=cast(TextIO, run.stdout),
            stderr=cast(TextIO, run.stderr),
            on_start=started,
        ).returncode

    def put(self, path: str, content: bytes) -> None:
        try:
            self._session.fs.write_bytes(path, content)
        except sdk.SandboxFilesystemWriteError as error:
            raise error.cause from None

    def remove(self, handle: str) -> None:
        if handle.startswith(PREFIX):
            self._api.get_sandbox(name=handle).destroy(delete_orphan_snapshots=True)

    def status_of(self, error: Exception) -> int | None:
        # A closed stream comes with a 410, and does not prove that nothing ran.
        if isinstance(error, sdk.SandboxApiError) and error.code != "sandbox_stream_closed":
            return error.status_code
        return None

    def says_not_running(self, error: Exception) -> bool:
        has_code = isinstance(error, sdk.SandboxApiError) and error.code in NOT_RUNNING
        return has_code or self.status_of(error) == 410
