"""A tar file's members go the same guarded way as any write."""

import os
import tarfile
from contextlib import suppress
from pathlib import Path

from tools.workspaces.errors import Denied, Vanished, WorkspaceError
from tools.workspaces.local.files import put_file, put_link
from tools.workspaces.local.locating import Locator
from tools.workspaces.paths import ROOT, normal, shown

UNREADABLE = (tarfile.TarError, EOFError, KeyError, OSError)


def unpack(locator: Locator, archive: Path) -> None:
    try:
        with tarfile.open(archive) as tar:
            members = [(normal(each.name), each) for each in tar]  # Refused before any write.
            _add_all(locator, tar, members)
    except UNREADABLE as error:
        raise WorkspaceError(f"The archive cannot be read ({type(error).__name__}).") from None


def _add_all(
    locator: Locator, tar: tarfile.TarFile, members: list[tuple[str, tarfile.TarInfo]]
) -> None:
    for path, member in members:
        try:
            with suppress(Denied):
                _add(locator, tar, path, member)
        except (WorkspaceError, *UNREADABLE) as error:
            why = f"Unpacking failed at '{shown(path)}', perhaps half way. {shown(str(error))}"
            raise Vanished(why) from None


def _add(locator: Locator, tar: tarfile.TarFile, path: str, member: tarfile.TarInfo) -> None:
    if path == ROOT or member.isdev():
        return
    if member.islnk():
        locator.denials.check(member.linkname)
    with locator.at(path, follow=False, make_folders=True) as spot:
        if member.isdir():
            with suppress(FileExistsError):
                os.mkdir(spot.name, dir_fd=spot.folder)
        elif locator.denials.lie_under(spot.path):
            return  # A link here would give a denied path's files a name that is not denied.
        elif member.issym():
            put_link(spot, member.linkname)
        elif source := tar.extractfile(member):
            put_file(spot, source, member.mode)
