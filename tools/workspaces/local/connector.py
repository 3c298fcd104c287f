"""Workspaces on this machine: a folder that the settings name, or one of ours for each key."""

import re
from contextlib import suppress
from pathlib import Path

from tools.workspaces.connector import Connector
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.own import folder_named, workspaces_folder
from tools.workspaces.local.shell import placeholders
from tools.workspaces.local.tree import opened_folder, remove_tree
from tools.workspaces.local.workspace import LocalWorkspace
from tools.workspaces.paths import shown
from tools.workspaces.settings import LOCAL

KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
IN_THE_FOLDER = "."
"""The handle for `folder`. It is the same for every session, as their files and labels are."""


class LocalConnector(Connector):
    name = LOCAL

    def create(self, key: str) -> str:
        if self.settings.folder:
            self.attach(IN_THE_FOLDER)
            return IN_THE_FOLDER
        try:
            workspaces_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _ours(key).mkdir(exist_ok=True)
        except OSError as error:
            raise WorkspaceError(f"The workspace could not be made. {error.strerror}.") from None
        return key

    def attach(self, handle: str) -> LocalWorkspace:
        root = folder_named(self.settings.folder) if self.settings.folder else _ours(handle)
        if not root.is_dir():
            raise WorkspaceError(
                f"The workspace's folder {shown(str(root))} is not on this machine. It may have "
                "been removed, or be on another machine: every worker must see the same folder."
            )
        workspace = LocalWorkspace(root, self.settings)
        # In case the machine, or every process of ours, was stopped in mid-command.
        placeholders.sweep(str(workspace.root), workspace.denials.prefixes)
        return workspace

    def destroy(self, handle: str) -> None:
        if self.settings.folder or handle == IN_THE_FOLDER:
            return
        root = _ours(handle)
        with suppress(FileNotFoundError), opened_folder(root.parent.resolve()) as parent:
            if root.is_symlink():
                root.unlink()
            else:
                remove_tree(parent, root.name)


def _ours(key: str) -> Path:
    if not KEY.fullmatch(key):
        raise WorkspaceError(f"'{shown(key)}' is not the key of a local workspace.")
    return workspaces_folder() / key
