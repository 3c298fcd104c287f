"""Patterns of paths, in which `*` stays within one name and `**/` spans any folders."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from tools.workspaces.paths import ROOT

ANY_FOLDERS = "**"


@dataclass(frozen=True)
class Glob:
    parts: list[str]

    @property
    def _plain(self) -> list[str]:
        return list(takewhile(lambda part: not set("*?[") & set(part), self.parts[:-1]))

    @property
    def folder(self) -> str:
        """All that fits is under it."""
        return "/".join(self._plain) or ROOT

    @property
    def depth(self) -> int | None:
        """Below `folder`."""
        return None if ANY_FOLDERS in self.parts else len(self.parts) - len(self._plain)

    def fits(self, path: str) -> bool:
        names = path.split("/")
        reached = {0}  # How many of the names the parts so far can have used.
        for number, part in enumerate(self.parts, 1):
            if not (left := [at for at in reached if at < len(names)]):
                return False
            if part != ANY_FOLDERS:
                reached = {at + 1 for at in left if fnmatchcase(names[at], part)}
            elif number < len(self.parts):
                reached = set(range(min(left), len(names)))
            else:
                return True
        return len(names) in reached
