"""The difference between two trees. No attribute is read, so none can hide a file's lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import dirname, join, normpath

from tools.base.text import storable
from tools.previews.kinds import ChangedFile
from tools.toolkits.git.dependencies import is_dependency
from tools.toolkits.git.store import LINK, Store

STATUSES = {"A": "added", "D": "deleted", "M": "modified", "R": "renamed", "T": "modified"}
DIFF = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Changes:
    store: Store
    before: str
    after: str
    more_dependencies: Iterable[str] = ()

    @cached_property
    def files(self) -> list[ChangedFile]:
        fields = self.store.fields(*DIFF, "-z", "--raw", "--numstat", self.before, self.after)
        rest, files = iter(fields), []
        counts: list[list[str]] = []
        for field in rest:
            if field.startswith(":"):
                old_mode, mode, _, _, status = field[1:].split()
                old_path = next(rest)
                path = next(rest) if status[0] == "R" else old_path
                files.append(ChangedFile(path, STATUSES[status[0]], old_path, old_mode, mode))
            else:
                *count, path = field.split("\t", 2)
                counts.append(count)
                if not path:  # The two names of a renamed file follow.
                    next(rest), next(rest)
        return [self._counted(file, *count) for file, count in zip(files, counts, strict=True)]

    def patch(self) -> bytes:
        """Exact, for `git apply`."""
        return self.store.run(*DIFF, "--binary", "--full-index", self.before, self.after)

    def text(self) -> str:
        """For reading: binary files are only named, and bytes that are not UTF-8 are spelt out."""
        patch = self.store.run(*DIFF, "--patch", self.before, self.after)
        return storable(patch.decode(errors="backslashreplace"))

    def with_hunks(self) -> list[ChangedFile]:
        sections = iter(re.split(r"(?m)^diff --git ", self.text())[1:])
        files = []
        for file in self.files:
            # A file that becomes a link, or the reverse, is deleted and then added.
            is_retyped = {file.old_mode[:2], file.mode[:2]} == {"10", "12"}
            own = [next(sections) for _ in range(1 + is_retyped)]
            hunks = "".join("".join(each.partition("\n@@ ")[1:])[1:] for each in own)
            if is_retyped and not file.is_binary:  # Git counted it as an edit.
                file = replace(file, added=hunks.count("\n+"), removed=hunks.count("\n-"))
            files.append(replace(file, hunks=hunks))
        return files

    @cached_property
    def _linked_dependencies(self) -> set[str]:
        """What a dependency file that is a link leads to, whatever its name."""
        links = {
            path: blob.id
            for path, blob in self.store.blobs(self.after).items()
            if blob.mode == LINK
        }
        found: set[str] = set()
        for path in [path for path in links if is_dependency(path, self.more_dependencies)]:
            while path in links:
                target = self.store.line("cat-file", "blob", links[path])
                if (path := normpath(join(dirname(path), target))) in found:
                    break
                found.add(path)
        return found

    def _counted(self, file: ChangedFile, added: str, removed: str) -> ChangedFile:
        names = {file.path, file.old_path}
        is_one = any(
            is_dependency(name, self.more_dependencies) or name in self._linked_dependencies
            for name in names
        )
        if added == "-":
            return replace(file, is_binary=True, is_dependency=is_one)
        return replace(file, added=int(added), removed=int(removed), is_dependency=is_one)
