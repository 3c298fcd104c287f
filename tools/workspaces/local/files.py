"""Reading and replacing one file that has been located."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.locating import Spot
from tools.workspaces.paths import shown

PERMISSIONS = 0o777


def check_is_file(spot: Spot, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise WorkspaceError(f"{shown(spot.path)} is a folder, not a file.")
    if not stat.S_ISREG(status.st_mode):
        raise WorkspaceError(f"{shown(spot.path)} is a pipe, a socket or a device, not a file.")


@contextmanager
def opened_file(spot: Spot) -> Iterator[BinaryIO]:
    check_is_file(spot, spot.status())  # Merely opening a device can have an effect.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    descriptor = os.open(spot.name, flags, dir_fd=spot.folder)
    try:
        check_is_file(spot, os.fstat(descriptor))  # It may have been swapped.
        with open(descriptor, "rb", closefd=False) as file:
            yield file
    finally:
        os.close(descriptor)


def write_file(spot: Spot, content: bytes) -> None:
    if old := spot.status_if_any():
        check_is_file(spot, old)
    with _replacing(spot) as draft, _created(spot, draft, 0o600 if old else 0o666) as file:
        file.write(content)
        file.flush()
        if old:
            with suppress(OSError):  # Only root may give a file away.
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), old.st_mode & PERMISSIONS)
        os.fsync(file.fileno())


def put_file(spot: Spot, source: IO[bytes], mode: int) -> None:
    with _replacing(spot) as draft, _created(spot, draft, 0o600) as file:
        shutil.copyfileobj(source, file)
        os.fchmod(file.fileno(), mode & PERMISSIONS)


def put_link(spot: Spot, target: str) -> None:
    with _replacing(spot) as draft:
        os.symlink(target, draft, dir_fd=spot.folder)


def _created(spot: Spot, name: str, mode: int) -> BinaryIO:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    return os.fdopen(os.open(name, flags, mode, dir_fd=spot.folder), "wb")


@contextmanager
def _replacing(spot: Spot) -> Iterator[str]:
    """A new file takes the name, so nothing is written through a link of either kind."""
    draft = f".agentops-{secrets.token_hex(8)}"
    try:
        yield draft
        os.replace(draft, spot.name, src_dir_fd=spot.folder, dst_dir_fd=spot.folder)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft, dir_fd=spot.folder)
        raise
