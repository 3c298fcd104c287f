"""An archive is written anew before it is sent, so that the sandbox's tar meets no surprise."""

import tarfile
from pathlib import Path, PurePosixPath
from typing import IO

from tools.workspaces.errors import Denied, WorkspaceError
from tools.workspaces.paths import ROOT, Denials, normal, shown


def repack(archive: Path, denials: Denials, into: IO[bytes]) -> int:
    """Write the names of its folders, then a tar file. Return the length of the names."""
    try:
        with tarfile.open(archive) as source:
            members = _wanted(source, denials)
            names = b"".join(f"./{each}\0".encode() for each in sorted(_folders(members)))
            into.write(names)
            with tarfile.open(fileobj=into, mode="w|", format=tarfile.GNU_FORMAT) as copy:
                for path, member in members.items():
                    has_content = member.isfile() or member.islnk()
                    _add(copy, path, member, source.extractfile(member) if has_content else None)
    except (tarfile.TarError, OSError, EOFError, KeyError) as error:
        raise WorkspaceError(f"The archive cannot be read: {shown(str(error))}") from None
    return len(names)


def _wanted(source: tarfile.TarFile, denials: Denials) -> dict[str, tarfile.TarInfo]:
    members = {normal(each.name): each for each in source if not each.isdev()}
    return {
        path: member
        for path, member in members.items()
        if path != ROOT and not _is_denied(path, member, denials)
    }


def _is_denied(path: str, member: tarfile.TarInfo, denials: Denials) -> bool:
    """Nor may a link give a denied file another name."""
    return (
        denials.covers(path)
        or (member.islnk() and denials.covers(normal(member.linkname)))
        or (member.issym() and denials.lie_under(path))
    )


def _folders(members: dict[str, tarfile.TarInfo]) -> set[str]:
    folders = {str(parent) for path in members for parent in PurePosixPath(path).parents}
    for path, member in members.items():
        if member.isdir():
            folders.add(path)
        elif path in folders:
            raise Denied(f"The archive has files under '{shown(path)}', which is not a folder.")
    return folders


def _add(
    copy: tarfile.TarFile, path: str, member: tarfile.TarInfo, content: IO[bytes] | None
) -> None:
    plain = tarfile.TarInfo(f"./{path}")
    plain.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    if content:
        plain.size = content.seek(0, 2)
        content.seek(0)
    elif member.issym():
        plain.type, plain.linkname = tarfile.SYMTYPE, member.linkname
    else:
        plain.type = tarfile.DIRTYPE
    copy.addfile(plain, content)
