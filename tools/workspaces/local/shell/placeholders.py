"""A denied path that does not exist needs something to mount over, or a command could make it.

A placeholder is an empty folder or file with the sticky bit, which only its owner may write. The
bit means nothing there, so it is a mark that is made along with the thing and needs no record.
Removing one would also lift the mount from another command's view. So each command holds a shared
lock on it, and only who gets the exclusive lock removes it.

The warden runs this file as a script when a worker has died. It imports nothing of ours.
"""

import fcntl
import os
import stat
import sys
import time
from contextlib import ExitStack, suppress

OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
PATIENCE_SECONDS = 5


def is_placeholder(status: os.stat_result) -> bool:
    is_plain = stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode)
    return is_plain and status.st_mode & (stat.S_ISVTX | 0o022) == stat.S_ISVTX


def hold(folder: int, name: str, *, as_file: bool) -> int | None:
    """Make one if the name is free. Return its lock, or None if something real is there."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if not (status := _status(folder, name)):
            _make(folder, name, as_file)
        elif not is_placeholder(status):
            return None
        elif (lock := _locked(folder, name, fcntl.LOCK_SH)) is not None:
            return lock
        else:
            time.sleep(0.002)  # A command that has just ended is removing it.
    raise TimeoutError(0, "Another program has locked it")


def sweep(root: str, paths: list[str]) -> None:
    """Remove the placeholders along these paths that no command holds."""
    for path in paths:
        with suppress(OSError):
            _sweep(None, root, path.split("/"))


def _sweep(parent: int | None, name: str, ahead: list[str]) -> None:
    with ExitStack() as stack:
        try:
            folder = os.open(name, OPEN | os.O_DIRECTORY, dir_fd=parent)
        except PermissionError:
            if sys.platform != "linux":
                raise
            folder = os.open(name, os.O_PATH | os.O_NOFOLLOW | os.O_DIRECTORY, dir_fd=parent)
        stack.callback(os.close, folder)
        try:
            _sweep_in(folder, ahead)
        except PermissionError:  # The command has taken the folder's permissions away.
            place, mode = f"/proc/self/fd/{folder}", stat.S_IMODE(os.fstat(folder).st_mode)
            os.chmod(place, mode | stat.S_IRWXU)  # noqa: PTH101
            stack.callback(os.chmod, place, mode)
            _sweep_in(folder, ahead)


def _sweep_in(folder: int, names: list[str]) -> None:
    if status := _status(folder, names[0]):
        if names[1:] and stat.S_ISDIR(status.st_mode):
            _sweep(folder, names[0], names[1:])
        if is_placeholder(status):
            _remove(folder, names[0])


def _status(folder: int, name: str) -> os.stat_result | None:
    with suppress(FileNotFoundError):
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    return None


def _make(folder: int, name: str, as_file: bool) -> None:
    with suppress(FileExistsError):
        if as_file:
            os.close(os.open(name, os.O_CREAT | os.O_EXCL, 0o1644, dir_fd=folder))
        else:
            os.mkdir(name, 0o1755, dir_fd=folder)


def _locked(folder: int, name: str, kind: int) -> int | None:
    with suppress(FileNotFoundError, BlockingIOError), ExitStack() as stack:
        lock = os.open(name, OPEN, dir_fd=folder)
        stack.callback(os.close, lock)
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
        if (named := _status(folder, name)) and os.path.samestat(named, os.fstat(lock)):
            stack.pop_all()
            return lock
    return None


def _remove(folder: int, name: str) -> None:
    if (lock := _locked(folder, name, fcntl.LOCK_EX)) is None:
        return
    try:
        if not is_placeholder(status := os.fstat(lock)):
            return
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.unlink(name, dir_fd=folder)
        elif stat.S_ISDIR(status.st_mode) and not _names_in(lock):
            os.rmdir(name, dir_fd=folder)
        elif stat.S_ISREG(status.st_mode) or not _holds_only_placeholders(lock):
            os.fchmod(lock, status.st_mode & 0o777)  # Somebody has put it to use.
    finally:
        os.close(lock)


def _names_in(folder: int) -> list[str]:
    return os.listdir(folder)


def _holds_only_placeholders(folder: int) -> bool:
    return all(
        is_placeholder(each) for name in _names_in(folder) if (each := _status(folder, name))
    )


if __name__ == "__main__":
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # The dead worker's locks.
    sweep(sys.argv[1], sys.argv[2:])
