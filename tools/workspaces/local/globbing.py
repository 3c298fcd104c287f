"""Matching paths name by name, which takes no pattern long and spares whole folders."""

from fnmatch import fnmatchcase

from tools.workspaces.paths import normal

ANY_FOLDERS = "**"


def name_fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern.replace("[^", "[!"))  # As grep and find read it.


class Glob:
    def __init__(self, pattern: str) -> None:
        self._parts = normal(pattern).split("/")
        if self._parts[-1] == ANY_FOLDERS:
            self._parts.append("*")
        self._reached = {"": self._with_skips({0})}

    def fits(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return len(self._parts) - 1 in self._after(folder) and name_fits(name, self._parts[-1])

    def may_fit_under(self, folder: str) -> bool:
        return bool(self._after(folder))

    def _after(self, folder: str) -> set[int]:
        """Which parts of the pattern the next name may be matched against."""
        if folder not in self._reached:
            parent, _, name = folder.rpartition("/")
            onward = {
                at if self._parts[at] == ANY_FOLDERS else at + 1
                for at in self._after(parent)
                if at < len(self._parts) - 1 and name_fits(name, self._parts[at])
            }
            self._reached[folder] = self._with_skips(onward)
        return self._reached[folder]

    def _with_skips(self, reached: set[int]) -> set[int]:
        for at, part in enumerate(self._parts):
            if part == ANY_FOLDERS and at in reached:
                reached.add(at + 1)
        return reached
