"""What a path says, before any file is touched. Symbolic links are each workspace's to check."""

import unicodedata
from collections.abc import Iterable

from tools.base.text import is_storable, shorten, visible
from tools.workspaces.errors import Denied

ROOT = "."
LONGEST = 4096


def shown(path: str) -> str:
    return visible(shorten(path, 200))


def normal(path: str) -> str:
    """From the root, with no `.`, `..` or empty part. The root itself is `.`."""
    if not is_storable(path) or len(path) > LONGEST:
        raise Denied(f"'{shown(path)}' cannot be the name of a file.")
    if path.startswith("/"):
        raise Denied(f"'{shown(path)}' is absolute. Give a path from the workspace's root.")
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            if not parts:
                raise Denied(f"'{shown(path)}' leaves the workspace.")
            parts.pop()
        elif part not in ("", ROOT):
            parts.append(part)
    return "/".join(parts) or ROOT


def is_within(path: str, prefix: str) -> bool:
    """By whole names, so `.env` does not hold `.envrc`. Both are normal."""
    return prefix == ROOT or f"{path}/".startswith(f"{prefix}/")


def folded(path: str) -> str:
    """Some file systems ignore letter case, and how an accented letter is composed."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFD", path).casefold()


def _as_start(path: str) -> str:
    return "" if path == ROOT else f"{folded(path)}/"


class Denials:
    """Prefixes from the root. Letter case is ignored, as some file systems ignore it."""

    def __init__(self, prefixes: Iterable[str] = ()) -> None:
        self.prefixes = sorted({normal(each) for each in prefixes})
        self._starts = tuple(_as_start(each) for each in self.prefixes)

    def covers(self, path: str) -> bool:
        return _as_start(path).startswith(self._starts)

    def lie_under(self, path: str) -> bool:
        """Whether removing or moving this would take a denied path with it."""
        start = _as_start(path)
        return any(each.startswith(start) for each in self._starts)

    def check(self, path: str) -> str:
        """Return it in its normal form."""
        if self.covers(checked := normal(path)):
            raise Denied(f"'{shown(path)}' is denied in this workspace.")
        return checked
