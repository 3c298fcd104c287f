"""A workspace's files as a git tree.

Git never sees the workspace. Files that changed are copied to a scratch folder, where git adds
them with no configuration but ours. So .gitattributes can convert line endings, and run nothing.
"""

import hashlib
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname

from tools.base.text import is_storable
from tools.toolkits.git.baseline import Baseline
from tools.toolkits.git.dependencies import is_dependency
from tools.toolkits.git.program import GitFailed, decoded, encoded, joined
from tools.toolkits.git.store import EXECUTABLE, FILE, LINK, SUBMODULE, Blob, Store
from tools.workspaces.errors import Missing, Unreachable, WorkspaceError
from tools.workspaces.interface import Entry, Workspace
from tools.workspaces.paths import shown

MODES = {"file": FILE, "executable": EXECUTABLE, "link": LINK}
IGNORE = ".gitignore"


@dataclass(frozen=True)
class Snapshot:
    tree: str
    marks: dict[str, str]
    unread: list[str]
    """Files that differ from the baseline, and are too large to be in the tree."""
    ignored: list[str]


def snapshot(workspace: Workspace, store: Store, base: Baseline) -> Snapshot:
    with store.using(*base.config.items()).scratch(base.tree) as (git, files):
        return Survey(workspace, git, files, base).take(is_start=False)


def as_found(workspace: Workspace, store: Store, committed: Baseline) -> Baseline:
    """Only its filter could tell if a file in LFS has changed, so such a file counts as clean."""
    with store.using(*committed.config.items()).scratch(committed.tree) as (git, files):
        now = Survey(workspace, git, files, committed).take(is_start=True)
    paths = store.fields("diff-tree", "-r", "--name-only", "-z", committed.tree, now.tree)
    dirty = [*paths, *now.unread]
    return replace(committed, tree=now.tree, marks=now.marks, dirty=dirty, ignored=now.ignored)


def filtered(git: Store, paths: Collection[str]) -> set[str]:
    """Those that git would store through a program. `git` must have an index."""
    if not paths:
        return set()
    found = git.fields("check-attr", "--cached", "-z", "--stdin", "filter", given=joined(paths))
    pairs = zip(found[::3], found[2::3], strict=True)
    return {path for path, value in pairs if value not in ("unspecified", "unset")}


def mark(mode: str, sha256: str) -> str:
    return f"{mode} {sha256}"


def link_mark(target: str) -> str:
    return mark(LINK, hashlib.sha256(encoded(target)).hexdigest())


class Survey:
    def __init__(self, workspace: Workspace, git: Store, files: Path, base: Baseline) -> None:
        self.workspace, self.git, self.files, self.base = workspace, git, files, base
        self.tracked = git.blobs(base.tree)
        self.submodules = tuple(
            f"{path}/" for path, blob in self.tracked.items() if blob.mode == SUBMODULE
        )

    def take(self, *, is_start: bool) -> Snapshot:
        marks = self._marks([path for path in self.entries if path in self.tracked])
        new = self.entries.keys() - self.tracked.keys()
        ignored = self._ignored_now(new, marks)
        if not is_start:
            ignored |= self._owners(new - ignored)
            ignored -= self._hidden_dependencies(ignored)
        marks |= self._marks(sorted(new - ignored))
        changed = {path for path, now in marks.items() if now != self.base.marks.get(path)}
        if is_start:
            changed -= filtered(self.git, changed & self.tracked.keys())
        most = self.workspace.settings.file_bytes
        unread = {path for path in changed if self.entries[path].size > most}
        gone = self.base.marks.keys() & self.tracked.keys() - marks.keys()
        removed = {path: self.tracked[path] for path in gone if self._is_seen(path)}
        self._check_displaces_nothing(changed - self.tracked.keys())
        self._add(sorted(changed - unread), removed)
        return Snapshot(self.git.line("write-tree"), marks, sorted(unread), sorted(ignored))

    @cached_property
    def entries(self) -> dict[str, Entry]:
        found = {self.base.prefix + path: each for path, each in self.workspace.walk().items()}
        return {path: entry for path, entry in found.items() if self._is_seen(path)}

    def _is_seen(self, path: str) -> bool:
        """What the workspace cannot show counts as unchanged. A sandbox's names are not trusted."""
        return (
            path.startswith(self.base.prefix)
            and is_storable(path)
            and not {"", ".", "..", ".git"} & set(path.lower().split("/"))
            and not f"{path}/".startswith(self.submodules)
            and not self.workspace.denials.covers(self._inside(path))
        )

    def _check_displaces_nothing(self, new: set[str]) -> None:
        """A file in place of a folder would delete what is denied in it, and so show its text."""
        unseen = (path for path in self.tracked if not self._is_seen(path)) if new else ()
        if taken := new & {str(each) for path in unseen for each in PurePosixPath(path).parents}:
            raise WorkspaceError(
                f"{shown(min(taken))} must stay a folder: it holds a denied path or a submodule."
            )

    def _inside(self, path: str) -> str:
        return path.removeprefix(self.base.prefix)

    def _marks(self, paths: list[str]) -> dict[str, str]:
        links = {path for path in paths if self.entries[path].kind == "link"}
        files = {self._inside(path): path for path in paths if path not in links}
        digests = self.workspace.digests(list(files)) if files else {}
        if lost := files.keys() - digests.keys():  # Left out, it would look deleted.
            raise WorkspaceError(f"{shown(min(lost))} cannot be read, or has just been removed.")
        marks = {path: link_mark(self.entries[path].target) for path in links}
        return marks | {
            path: mark(MODES[self.entries[path].kind], digests[name])
            for name, path in files.items()
        }

    def _ignored_now(self, new: set[str], marks: Mapping[str, str]) -> set[str]:
        """The rules within an ignored folder are never fetched."""
        if not new:
            return set()
        edited = {
            path
            for path in filter(_is_rules, self.tracked)
            if self._is_seen(path) and marks.get(path) != self.base.marks.get(path)
        }
        git, rules = self._first_rules(without=edited)
        for path in edited:
            self._copy_rules(rules, path)
        more = {path: path.removesuffix(IGNORE) + "\x01" for path in filter(_is_rules, new)}
        hidden = _ignored(git, [name for name in more.values() if "/" in name])
        for path in (path for path, neighbour in more.items() if neighbour not in hidden):
            self._copy_rules(rules, path)
        return _ignored(git, new)

    def _owners(self, paths: set[str]) -> set[str]:
        """Those that were there, ignored, at the start. No edit of a rule may publish them."""
        if self.base.ignored is None:
            return self._ignored_at_first(paths)
        return paths.intersection(self.base.ignored)

    def _hidden_dependencies(self, ignored: set[str]) -> set[str]:
        """Those that only a new rule ignores, but not those of an installed package."""
        if not (made := ignored.difference(self.base.ignored or ())):
            return set()
        folders = {"", self.base.prefix.removesuffix("/")}
        for path in self.entries.keys() - ignored:
            while (path := dirname(path)) not in folders:
                folders.add(path)
        more = self.workspace.settings.git.dependency_files
        near = {path for path in made if dirname(dirname(path)) in folders}
        found = {
            path
            for path in near
            if is_dependency(path, more)
            # Some are known by their folder's name, as .cargo/config.toml is.
            and (dirname(path) in folders or not is_dependency(basename(path), more))
        }
        return found - self._ignored_at_first(found)

    def _ignored_at_first(self, paths: set[str]) -> set[str]:
        return _ignored(self._first_rules()[0], paths) if paths else set()

    def _first_rules(self, without: Collection[str] = ()) -> tuple[Store, Path]:
        """A work tree that holds only the baseline's .gitignore files."""
        rules = Path(tempfile.mkdtemp(dir=self.files.parent))
        excludes = self.files.with_name("excludes")
        excludes.write_bytes(
            encoded("\n".join([*self.workspace.settings.git.ignore, self.base.excludes]))
        )
        git = self.git.using(("core.excludesFile", str(excludes)), GIT_WORK_TREE=str(rules))
        for path in filter(_is_rules, self.tracked):
            if path not in without and self.tracked[path].mode in (FILE, EXECUTABLE):
                _write(rules, path, git.run("cat-file", "blob", self.tracked[path].id))
        return git, rules

    def _copy_rules(self, rules: Path, path: str) -> None:
        if path in self.entries and self.entries[path].kind != "link":
            _write(rules, path, self._read(path))

    def _add(self, paths: list[str], removed: Mapping[str, Blob]) -> None:
        links = {}
        for path in paths:
            if (entry := self.entries[path]).kind == "link":
                blob = self.git.line("hash-object", "-w", "--stdin", given=encoded(entry.target))
                links[path] = Blob(LINK, blob)
            else:
                _write(self.files, path, self._read(path), 0o700 if entry.kind != "file" else 0o600)
        self.git.put(links, removed=removed)
        if files := [path for path in paths if path not in links]:
            self.git.run("update-index", "--add", "--replace", "-z", "--stdin", given=joined(files))

    def _read(self, path: str) -> bytes:
        try:
            return self.workspace.read(self._inside(path))
        except Missing:
            raise Unreachable(f"{shown(path)} was removed while the diff was made.") from None


def _is_rules(path: str) -> bool:
    return PurePosixPath(path).name == IGNORE


def _ignored(git: Store, paths: Collection[str]) -> set[str]:
    if not paths:
        return set()
    given = joined(f"./{path}" for path in paths)  # Or a colon would begin a pattern.
    done = git.attempt("check-ignore", "--no-index", "-z", "--stdin", given=given)
    if done.returncode > 1:
        raise GitFailed("The .gitignore files could not be applied.")
    return {path.removeprefix("./") for path in decoded(done.stdout).split("\0")[:-1]}


def _write(folder: Path, path: str, content: bytes, mode: int = 0o600) -> None:
    try:
        (copy := folder / path).parent.mkdir(parents=True, exist_ok=True)
        copy.touch(mode, exist_ok=False)  # Some file systems take two names for one.
        copy.write_bytes(content)
    except OSError as error:
        raise WorkspaceError(f"{shown(path)} cannot be copied. {error.strerror}.") from None
