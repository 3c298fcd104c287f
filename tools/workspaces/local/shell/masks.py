"""The mounts that keep a command from the denied paths under the root.

A mount point cannot be renamed, removed or hard-linked. So each denied path gets an empty mount
over it, and each folder above it is mounted on itself. A link cannot be mounted over, so the folder
that holds one is made read-only, and what else is in it is made writable again.
"""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.denying import LocalDenials
from tools.workspaces.local.own import SETTINGS_FILE
from tools.workspaces.local.shell import placeholders
from tools.workspaces.local.tree import entries_of, joined
from tools.workspaces.paths import ROOT, is_within, shown


class Masks:
    """Its descriptors and placeholders last until `stack` closes."""

    def __init__(self, stack: ExitStack, root: Path, seen_at: Path, denials: LocalDenials) -> None:
        self._stack, self._seen_at, self._denials = stack, seen_at, denials
        self.arguments: list[str] = []
        self.descriptors: list[int] = []
        self.locks: list[int] = []
        self._guarded: list[tuple[int, str, os.stat_result]] = []
        stack.callback(placeholders.sweep, str(root), denials.prefixes)
        try:
            self._folder(self._open(str(root), None), ROOT, is_writable=True)
        except OSError as error:
            raise WorkspaceError(
                "The command was not run, because the denied path "
                f"{shown(str(error.filename or ROOT))} could not be guarded. {error.strerror}."
            ) from None

    def fault(self) -> str:
        """Replacing a mount point from outside, as an editor does on saving, lifts the mount."""
        for folder, name, was in self._guarded:
            with suppress(OSError):
                if os.path.samestat(was, os.stat(name, dir_fd=folder, follow_symlinks=False)):
                    continue
            return f"the guarded path {shown(name)} was changed while it ran"
        return ""

    def _folder(self, folder: int, path: str, *, is_writable: bool) -> None:
        takes_new = is_writable and os.access(".", os.W_OK, dir_fd=folder)
        guarded = {
            name: self._held(folder, name, joined(path, name), takes_new)
            for name in self._names_in(path)
        }
        modes = {name: os.fstat(each).st_mode for name, each in guarded.items() if each is not None}
        # Where we cannot put a placeholder, the command could still change the folder's mode.
        is_open = len(modes) < len(guarded) or any(map(stat.S_ISLNK, modes.values()))
        is_frozen = is_writable and is_open
        self._bind(folder, path, is_writable=is_writable and not is_frozen)
        if is_frozen:
            self._thaw(folder, path, but=set(guarded))
        for name, descriptor in guarded.items():
            if descriptor is not None and not stat.S_ISLNK(modes[name]):
                self._guarded.append((folder, name, os.fstat(descriptor)))
                self._guard(descriptor, joined(path, name), stat.S_ISDIR(modes[name]), is_writable)

    def _guard(self, descriptor: int, path: str, is_folder: bool, is_writable: bool) -> None:
        if path in self._denials.hidden.prefixes:
            place = str(self._seen_at / path)
            empty = ["--tmpfs", place, "--remount-ro", place]
            self.arguments += empty if is_folder else ["--ro-bind", os.devnull, place]
            return
        is_writable = is_writable and path not in self._denials.prefixes
        if is_folder:
            self._folder(descriptor, path, is_writable=is_writable)
        else:
            self._bind(descriptor, path, is_writable=is_writable)

    def _names_in(self, path: str) -> list[str]:
        """Those that are denied, or lead to what is."""
        below = (each for each in self._denials.prefixes if each != path and is_within(each, path))
        depth = 0 if path == ROOT else path.count("/") + 1
        return sorted({each.split("/")[depth] for each in below})

    def _held(self, folder: int, name: str, path: str, takes_new: bool) -> int | None:
        """None if it is not there, and no placeholder can be."""
        if takes_new:
            lock = placeholders.hold(folder, name, as_file=self._is_read_as_file(path))
            if lock is not None:
                self._stack.callback(os.close, lock)
                self.locks.append(lock)
        with suppress(FileNotFoundError):
            return self._open(name, folder)
        return None

    def _is_read_as_file(self, path: str) -> bool:
        """A console that starts meanwhile reads these. Git does not notice an empty folder."""
        names = (each.name for each in self._denials.own.credentials)
        return path.rpartition("/")[2] in (SETTINGS_FILE, *names)

    def _thaw(self, folder: int, path: str, but: set[str]) -> None:
        listed = os.open(".", os.O_RDONLY, dir_fd=folder)
        self._stack.callback(os.close, listed)
        for entry in entries_of(listed):
            if entry.name not in but:
                mode = os.fstat(descriptor := self._open(entry.name, folder)).st_mode
                if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
                    self._bind(descriptor, joined(path, entry.name), is_writable=True)

    def _open(self, name: str, folder: int | None) -> int:
        descriptor = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
        self._stack.callback(os.close, descriptor)
        return descriptor

    def _bind(self, descriptor: int, path: str, *, is_writable: bool) -> None:
        """Bubblewrap closes each descriptor that it binds, so none reaches the command."""
        option = "--bind-fd" if is_writable else "--ro-bind-fd"
        self.arguments += [option, str(descriptor), str(self._seen_at / path)]
        self.descriptors.append(descriptor)
