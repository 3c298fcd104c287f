"""A folder on this machine. No operation leaves it, whatever a command does there meanwhile."""

import hashlib
import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from threading import Event
from typing import cast

from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.interface import MOST_FOUND, Entry, Found, Match, Ran, Stat, Workspace
from tools.workspaces.local import files, tree, unpacking
from tools.workspaces.local.denying import LocalDenials, real
from tools.workspaces.local.globbing import Glob
from tools.workspaces.local.locating import Locator, Spot
from tools.workspaces.local.searching import Search
from tools.workspaces.local.shell import running
from tools.workspaces.local.shell.view import seen_at
from tools.workspaces.paths import ROOT, shown
from tools.workspaces.settings import WorkspaceSettings


class PartlyRemoved(Exception):
    """No WorkspaceError, since that would say that nothing changed."""


class LocalWorkspace(Workspace):
    denials: LocalDenials

    def __init__(self, root: Path, settings: WorkspaceSettings) -> None:
        super().__init__(settings)
        self.root = real(root)
        if not self.root.is_dir():
            raise WorkspaceError(f"There is no folder {shown(str(root))}.")
        self.denials = LocalDenials(self.root, settings)
        self._locator = Locator(self.root, seen_at(self.root, settings), self.denials)
        self._at = self._locator.at

    @property
    def why_no_shell(self) -> str:
        return running.why_no_shell(self.settings, self.root)

    def exec(
        self,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        stop: Event | None = None,
    ) -> Ran:
        with self._at(cwd) as spot:
            _check_is_folder(spot)
        place = (self.root, self.settings, self.denials)
        return running.run(*place, command, cwd=spot.path, env=env, timeout=timeout, stop=stop)

    def read(self, path: str) -> bytes:
        most = self.settings.file_bytes
        with self._at(path) as spot, files.opened_file(spot) as file:
            if (size := os.fstat(file.fileno()).st_size) <= most:
                content = file.read(size + 1)
                if len(content) > size:  # It is growing.
                    content += file.read(most - size)
                if len(content) <= most:
                    return content
        raise self._too_large(path)

    def write(self, path: str, content: bytes) -> None:
        with self._at(path, make_folders=True) as spot:
            files.write_file(spot, content)

    def stat(self, path: str) -> Stat:
        with self._at(path, follow=False) as spot:
            status = spot.status()
        return Stat(
            is_file=stat.S_ISREG(status.st_mode),
            is_directory=stat.S_ISDIR(status.st_mode),
            is_link=stat.S_ISLNK(status.st_mode),
            size=status.st_size,
            modified_ms=status.st_mtime_ns // 1_000_000,
        )

    def readdir(self, path: str = ".") -> list[str]:
        with self._at(path) as spot:
            _check_is_folder(spot)
            with tree.opened_folder(spot.name, spot.folder) as folder:
                names = [entry.name for entry in tree.entries_of(folder)]
        allowed = (name for name in names if not self.denials.covers(tree.joined(spot.path, name)))
        return [tree.legible(name) for name in allowed]

    def exists(self, path: str) -> bool:
        try:
            self.stat(path)
        except Missing:
            return False
        return True

    def mkdir(self, path: str) -> None:
        with self._at(path, make_folders=True) as spot:
            try:
                os.mkdir(spot.name, dir_fd=spot.folder)
            except FileExistsError:
                _check_is_folder(spot)

    def rm(self, path: str, *, recursive: bool = False) -> None:
        with self._at(path, follow=False) as spot:
            if spot.path == ROOT:
                raise Denied("The workspace's root cannot be removed.")
            is_folder = stat.S_ISDIR(spot.status().st_mode)
            if self.denials.lie_under(spot.path):
                raise Denied(f"'{shown(path)}' holds a path that is denied in this workspace.")
            if not is_folder:
                os.unlink(spot.name, dir_fd=spot.folder)
            elif not recursive:
                os.rmdir(spot.name, dir_fd=spot.folder)
            else:
                try:
                    tree.remove_tree(spot.folder, spot.name)
                except OSError as error:
                    why = f"Some of {shown(path)} could not be removed. {error.strerror}."
                    raise PartlyRemoved(why) from None

    def grep(
        self,
        pattern: str,
        *,
        path: str = ".",
        glob: str = "",
        ignore_case: bool = False,
        limit: int = MOST_FOUND,
    ) -> Found[Match]:
        return Search(self._locator, pattern, glob, ignore_case, limit).under(path)

    def glob(self, pattern: str, *, limit: int = MOST_FOUND) -> Found[str]:
        glob = Glob(pattern)
        with self._at(ROOT) as top:
            found = tree.files_under(top.folder, ROOT, self.denials, enters=glob.may_fit_under)
            paths = sorted(
                tree.legible(path)
                for path, entry, _ in found
                if entry.is_file(follow_symlinks=False) and glob.fits(path)
            )
        return Found(paths[:limit], len(paths) > limit)

    def unpack(self, archive: Path) -> None:
        unpacking.unpack(self._locator, archive)

    def walk(self) -> dict[str, Entry]:
        entries = {}
        with self._at(ROOT) as top:
            found = tree.files_under(top.folder, ROOT, self.denials, must_be_whole=True)
            for path, each, folder in found:
                with suppress(FileNotFoundError):
                    if entry := _entry_of(Spot(folder, each.name, path)):
                        entries[path] = entry
        return entries

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        digests = {}
        for path in paths:
            with suppress(Missing, Denied), self._at(path, follow=False) as spot:
                if stat.S_ISREG(spot.status().st_mode):
                    with files.opened_file(spot) as file:
                        digest = hashlib.file_digest(cast(BufferedReader, file), "sha256")
                    digests[path] = digest.hexdigest()
        return digests

    def _too_large(self, path: str) -> WorkspaceError:
        return WorkspaceError(
            f"{shown(path)} is larger than {self.settings.file_bytes:,} bytes, "
            "which is this workspace's file_bytes."
        )


def _check_is_folder(spot: Spot) -> None:
    if not stat.S_ISDIR(spot.status().st_mode):
        raise WorkspaceError(f"{shown(spot.path)} is not a folder.")


def _entry_of(spot: Spot) -> Entry | None:
    status = spot.status()
    if stat.S_ISLNK(status.st_mode):
        return Entry("link", status.st_size, os.readlink(spot.name, dir_fd=spot.folder))
    if stat.S_ISREG(status.st_mode):
        return Entry("executable" if status.st_mode & stat.S_IXUSR else "file", status.st_size)
    return None
