"""The installation's own files, which no folder makes readable."""

import os
import stat
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tools.base.paths import expanded
from tools.tables.decoding import decode
from tools.toolkits.documents.errors import Unreadable

OURS = "It belongs to the console's settings, keys or data, which are never read."
HIDDEN = "It is hidden, and hidden files and folders are never read."


@dataclass(frozen=True)
class Guard:
    """Where our files are at this moment, and which they are.

    The place holds while a key is being replaced. The identity sees through hard links, bind
    mounts and a file system that ignores case.
    """

    home: Path
    places: set[Path]
    identities: set[tuple[int, int] | None]

    def check_root(self, root: Path) -> None:
        """It may lie within a hidden folder, such as ~/.local, unless that is ours or git's."""
        below = root.relative_to(self.home).parts if root.is_relative_to(self.home) else [root.name]
        if ".git" in root.parts or any(each.startswith(".") for each in below):
            raise Unreadable(HIDDEN)
        for folder in (root, *root.parents):
            if folder in self.places or _identity(folder) in self.identities:
                raise Unreadable(OURS)

    def check(self, path: Path, status: os.stat_result) -> None:
        identity = (status.st_dev, status.st_ino)
        if path in self.places or identity in self.identities:
            raise Unreadable(OURS)
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            deeper = (each for name in ("var", ".git") for each in (self.home / name).rglob("*"))
            if identity in map(_identity, deeper):
                raise Unreadable(OURS)


class OffLimits:
    def __init__(self, home: Path) -> None:
        self._home, self._settings = home, home / "agentops.toml"
        named = _named_files(tomllib.loads(_text_of(self._settings)))
        self._named = [home / expanded(each) for each in named]

    def credential_files(self) -> list[Path]:
        # Under a name like case_files there may be a folder, and that is no credential.
        return [each for each in self._named if not os.path.isdir(each)]  # noqa: PTH112

    def now(self) -> Guard:
        var, named = self._home / "var", self.credential_files()
        ours = [self._settings, var, *var.glob("*"), *self._home.glob(".*"), *named]
        places = {Path(os.path.realpath(each)) for each in ours}
        return Guard(self._home.resolve(), places, set(map(_identity, ours)) - {None})


def _text_of(settings: Path) -> str:
    return decode(settings.read_bytes())[0] if settings.exists() else ""


def _named_files(value: object, is_named: bool = False) -> Iterator[str]:
    """Whatever stands under a key like `password_file`, in any table, present or future."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _named_files(each, is_named or key.endswith(("_file", "_files")))
    elif isinstance(value, list):
        for each in value:
            yield from _named_files(each, is_named)
    elif is_named and isinstance(value, str) and value and "\0" not in value:
        yield value


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_dev, status.st_ino
    return None
