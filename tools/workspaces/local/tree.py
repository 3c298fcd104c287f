"""Going through folders that a command may be changing.

Each step opens one name in a folder that is already open, and never through a link. A folder that
is swapped for a link meanwhile makes the step fail. It cannot lead it elsewhere.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.paths import ROOT, Denials, shown

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
MOST_LINKS = 40
DEEPEST = 128
CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def joined(folder: str, name: str) -> str:
    return name if folder == ROOT else f"{folder}/{name}"


def legible(name: str) -> str:
    """A name on disk need not be UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


@contextmanager
def opened_folder(name: str | Path, parent: int | None = None) -> Iterator[int]:
    folder = os.open(name, FOLDER, dir_fd=parent)
    try:
        yield folder
    finally:
        os.close(folder)


def entries_of(folder: int) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def files_under(
    folder: int,
    path: str,
    denials: Denials,
    *,
    enters: Callable[[str], bool] = lambda _: True,
    must_be_whole: bool = False,
) -> Iterator[tuple[str, os.DirEntry[str], int]]:
    """All but folders and .git, each with its path and the open folder that holds it."""
    may_be_denied = denials.lie_under(path)
    for entry in entries_of(folder):
        below = joined(path, entry.name)
        if entry.name == ".git" or (may_be_denied and denials.covers(below)):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield below, entry, folder
        elif enters(below):
            with ExitStack() as stack:
                try:
                    if below.count("/") >= DEEPEST:
                        raise OSError(errno.ENAMETOOLONG, "It is nested too deeply")
                    inner = stack.enter_context(opened_folder(entry.name, folder))
                except OSError as error:
                    if must_be_whole and error.errno not in CHANGED:
                        why = f"The folder {shown(below)} cannot be read. {error.strerror}."
                        raise WorkspaceError(why) from None
                    continue
                yield from files_under(
                    inner, below, denials, enters=enters, must_be_whole=must_be_whole
                )


def remove_tree(parent: int, name: str) -> None:
    """Whatever its depth and its modes. Only one of its folders is open at a time."""
    here = os.dup(parent)
    above: list[tuple[os.stat_result, list[str]]] = []
    folders = [name]
    try:
        while folders or above:
            if folders:
                above.append((os.fstat(here), folders))
                here = _moved(here, _forced_open(here, folders[-1]))
                folders = _cleared_of_files(here)
                continue
            expected, folders = above.pop()
            here = _moved(here, os.open("..", FOLDER, dir_fd=here))
            if not os.path.samestat(os.fstat(here), expected):
                raise OSError(errno.EBUSY, "A folder was moved while it was being removed")
            os.rmdir(folders.pop(), dir_fd=here)
    finally:
        os.close(here)


def _moved(old: int, new: int) -> int:
    os.close(old)
    return new


def _forced_open(parent: int, name: str) -> int:
    try:
        folder = os.open(name, FOLDER, dir_fd=parent)
    except PermissionError:
        with suppress(NotImplementedError, ValueError):  # It has become a link.
            os.chmod(name, stat.S_IRWXU, dir_fd=parent, follow_symlinks=False)
        folder = os.open(name, FOLDER, dir_fd=parent)
    with suppress(OSError):
        if os.fstat(folder).st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.fchmod(folder, stat.S_IRWXU)
    return folder


def _cleared_of_files(folder: int) -> list[str]:
    """Return the folders that are left in it."""
    left = []
    for entry in entries_of(folder):
        if entry.is_dir(follow_symlinks=False):
            left.append(entry.name)
        else:
            with suppress(FileNotFoundError):
                os.unlink(entry.name, dir_fd=folder)
    return left
