"""The installation's own files, which no folder makes readable."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tools.tables.decoding import decode
from tools.toolkits.documents.errors import Unreadable

_NAMES_A_FILE = re.compile(r"(^|_)files?$")
OURS = "It belongs to the console's settings, keys or data, which are never read."
HIDDEN = "It is hidden, and hidden files and folders are never read."


class OffLimits:
    def __init__(self, home: Path) -> None:
        self._home, settings = home, home / "agentops.toml"
        tables = tomllib.loads(_text_of(settings))
        named = (home / os.path.expanduser(each) for each in _named_files(tables))  # noqa: PTH111
        self._paths = [settings, home / "var", *named]

    def check_root(self, root: Path) -> None:
        """A folder may lie in a hidden one, such as ~/.local, unless that is the home's or git's."""
        home = self._home.resolve()
        below = root.relative_to(home).parts if root.is_relative_to(home) else [root.name]
        if ".git" in root.parts or any(each.startswith(".") for each in below):
            raise Unreadable(HIDDEN)
        for folder in (root, *root.parents):
            self.check(folder, _status(folder))

    def check(self, path: Path, status: os.stat_result | None) -> None:
        """Refuse by place, as a key may be replaced while it is open, and by identity.

        Identity sees through hard links, bind mounts and a file system that ignores case.
        """
        for ours in [*self._paths, *self._home.glob(".*")]:
            if path == Path(os.path.realpath(ours)) or _is_same(status, ours):
                raise Unreadable(OURS)

    def check_hard_links(self, status: os.stat_result) -> None:
        if status.st_nlink > 1:
            for folder in [*self._paths, self._home / ".git"]:
                if any(_is_same(status, each) for each in folder.rglob("*")):
                    raise Unreadable(OURS)


def _text_of(settings: Path) -> str:
    return decode(settings.read_bytes())[0] if settings.exists() else ""


def _named_files(value: object, is_named: bool = False) -> Iterator[str]:
    """Whatever stands under a key like `password_file`, in any table, present or future."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _named_files(each, is_named or bool(_NAMES_A_FILE.search(key)))
    elif isinstance(value, list):
        for each in value:
            yield from _named_files(each, is_named)
    elif is_named and isinstance(value, str) and value and "\0" not in value:
        yield value


def _status(path: Path) -> os.stat_result | None:
    with suppress(OSError):
        return path.stat()
    return None


def _is_same(status: os.stat_result | None, path: Path) -> bool:
    return bool(status and (other := _status(path)) and os.path.samestat(status, other))
