"""A connector and a workspace for any `Service`."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from threading import Event
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import ValidationError

from tools.base import clock
from tools.base.errors import DeclarationError, suggestion
from tools.base.limits import KB, SettingsTable
from tools.base.settings import LOOPBACK
from tools.base.text import visible
from tools.workspaces.by_shell import ShellWorkspace
from tools.workspaces.by_shell.channel import SCRIPT_SECONDS
from tools.workspaces.connector import Connector
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.hosted.leased.running import Running
from tools.workspaces.hosted.leased.service import GONE, PREFIX, Service
from tools.workspaces.interface import Ran, Workspace
from tools.workspaces.settings import WorkspaceSettings

Options = TypeVar("Options", bound=SettingsTable)

RENEWAL_SECONDS = 60
NO_FOLDER = 74
# In the folder where the service starts a command, which the sandbox's user can write.
MAKE_ROOT = "mkdir -p workspace"
FIND_ROOT = f"cd workspace || exit {NO_FOLDER}; pwd -P"


class LeasedConnector(Connector):
    def __init__(self, settings: WorkspaceSettings) -> None:
        super().__init__(settings)
        if bool(settings.token_env) == bool(settings.token_file):
            raise DeclarationError("Set exactly one of token_env and token_file.")
        url = urlsplit(settings.url or "")
        if url.scheme == "http" and url.hostname not in LOOPBACK:
            raise DeclarationError("Give an https url, or the token would travel unprotected.")
        if settings.read_only:
            raise DeclarationError("A hosted sandbox cannot see this machine. Remove read_only.")

    @abstractmethod
    def service(self) -> Service:
        """With the token as it is now."""

    def create(self, key: str) -> str:
        with (service := self.service()).repeatable():
            handle = service.make(PREFIX + key, self._lease_seconds)
            service.wake(handle, self._lease_seconds)
            _prepare(service, MAKE_ROOT)
        return handle

    def attach(self, handle: str) -> Workspace:
        return LeasedWorkspace(self, handle)

    def destroy(self, handle: str) -> None:
        with (service := self.service()).repeatable():
            try:
                service.remove(handle)
            except Exception as error:
                if service.status_of(error) != 404:
                    raise

    def lease(self, handle: str) -> tuple[Service, str]:
        """Wake the sandbox, and find its root: that shows that it came back with its files."""
        with (service := self.service()).repeatable():
            service.wake(handle, self._lease_seconds)
            return service, _prepare(service, FIND_ROOT)

    @property
    def _lease_seconds(self) -> int:
        """Long enough for any command that starts before the next renewal."""
        return math.ceil(max(self.settings.command_seconds, SCRIPT_SECONDS)) + 2 * RENEWAL_SECONDS

    def read_options(self, table: type[Options]) -> Options:
        try:
            return table.model_validate(self.settings.options, strict=True)
        except ValidationError as error:
            # A misspelt key comes first, as it is often why another is missing.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = visible(str(fault["loc"][0]))
        if fault["type"] == "extra_forbidden":
            hint = suggestion(key, table.model_fields)
            known = hint or f" It has {', '.join(table.model_fields)}."
            raise DeclarationError(f"The {self.name} connector has no option '{key}'.{known}")
        if fault["type"] == "missing":
            raise DeclarationError(f"The {self.name} connector needs options.{key}.")
        raise DeclarationError(f"options.{key}: {fault['msg']}.")


class LeasedWorkspace(ShellWorkspace):
    def __init__(self, connector: LeasedConnector, handle: str) -> None:
        self._lease = partial(connector.lease, handle)
        self._renew_at: datetime | None = clock.after(RENEWAL_SECONDS)
        self._service, root = self._lease()
        super().__init__(root, connector.settings)

    def _exec(
        self,
        command: str,
        cwd: str,
        env: Mapping[str, str],
        timeout: float,
        stop: Event | None,
        output_bytes: int,
    ) -> Ran:
        service, run = self._awake(), Running(timeout, output_bytes)
        try:
            return run.watch(partial(service.follow, command, cwd, env, run), stop)
        except Exception as error:
            self._renew_at = None
            if isinstance(error, Vanished):
                raise
            refusal = None if run.kill else service.refusal(error)
            raise refusal or service.lost(error) from None

    def _put(self, path: str, content: bytes) -> None:
        service = self._awake()
        try:
            with service.repeatable():  # It is a scratch file.
                service.put(path, content)
        except (Unreachable, WorkspaceError):
            self._renew_at = None
            raise

    def _awake(self) -> Service:
        if not self._renew_at or clock.now() >= self._renew_at:
            renew_at = clock.after(RENEWAL_SECONDS)
            self._service, _ = self._lease()
            self._renew_at = renew_at
        return self._service


def _prepare(service: Service, script: str) -> str:
    run = Running(RENEWAL_SECONDS, 8 * KB)
    ran = run.watch(partial(service.follow, script, None, {}, run), None)
    if ran.exit_code == NO_FOLDER:
        raise WorkspaceError(GONE)
    if ran.exit_code:
        said = visible(ran.stderr.strip()[-300:])
        raise WorkspaceError(f"The sandbox's workspace folder cannot be used. {said}".strip())
    return ran.stdout.removesuffix("\n")
