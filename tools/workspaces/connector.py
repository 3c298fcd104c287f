"""A connector makes, finds and removes workspaces, and holds their credentials."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from django.utils.module_loading import import_string

from tools.base.credentials import MissingCredential, read_credential
from tools.base.errors import DeclarationError, lacking, suggestion
from tools.base.text import visible
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Workspace
from tools.workspaces.settings import WorkspaceSettings


class Connector(ABC):
    """One is made for each use, so making one must be cheap and must contact nobody.

    It raises DeclarationError for settings that it cannot honour.
    """

    name: ClassVar[str]

    def __init__(self, settings: WorkspaceSettings) -> None:
        self.settings = settings

    @property
    def is_shared(self) -> bool:
        """Whether every key gets one workspace that was there before, and outlives `destroy`."""
        return bool(self.settings.folder)

    @abstractmethod
    def create(self, key: str) -> str:
        """Return a handle, which is stored. After a crash it is asked again, with the same key."""

    @abstractmethod
    def attach(self, handle: str) -> Workspace:
        """From any process, at any later time. If it is gone, raise WorkspaceError."""

    @abstractmethod
    def destroy(self, handle: str) -> None:
        """One that is already gone is no error. What `create` did not make is left alone."""

    def token(self) -> str:
        try:
            return read_credential("token", self.settings.token_env, self.settings.token_file)
        except MissingCredential as missing:
            raise WorkspaceError(str(missing)) from None


OURS = {
    "local": "tools.workspaces.local.connector.LocalConnector",
    "remote": "tools.workspaces.remote.connector.RemoteConnector",
    "e2b": "tools.workspaces.hosted.e2b.E2BConnector",
    "daytona": "tools.workspaces.hosted.daytona.DaytonaConnector",
    "vercel": "tools.workspaces.hosted.vercel.VercelConnector",
}

loaded_connectors: dict[str, type[Connector]] = {}
"""Those that the home's toolkits define."""


def connector_for(
    settings: WorkspaceSettings, defined: Mapping[str, type[Connector]] = loaded_connectors
) -> Connector:
    if (name := settings.kind) in defined:
        return defined[name](settings)
    if name not in OURS:
        hint = suggestion(name, [*OURS, *defined])
        raise DeclarationError(f"There is no connector named '{visible(name)}'.{hint}")
    try:
        connector: Connector = import_string(OURS[name])(settings)
    except ModuleNotFoundError as error:
        raise DeclarationError(f"It {lacking(error, name)}") from None
    return connector
