"""The repository around a workspace's `folder`. It is its owner's, so little is done to it.

Only commands that read no file of the work tree run in it, as those start no filter.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tools.toolkits.git.baseline import Baseline
from tools.toolkits.git.program import Git, GitFailed, decoded, encoded
from tools.toolkits.git.snapshot import mark
from tools.toolkits.git.store import SUBMODULE, Store
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.paths import shown

UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
AS_OWNER = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


@dataclass(frozen=True)
class Checkout:
    root: Path
    prefix: str
    git: Git

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        """A repository that has nothing in the folder, and may ignore it, does not count."""
        folder = folder.resolve()
        for root in (folder, *folder.parents):
            if os.path.lexists(root / ".git"):
                finder = Git(root, {"GIT_DIR": str(root / ".git")})
                if not (found := finder.answer("rev-parse", "--absolute-git-dir")):
                    continue
                prefix = "".join(f"{name}/" for name in folder.relative_to(root).parts)
                git = Git(Path(found))
                is_tracked = not prefix or git.answer("rev-parse", "--verify", f"HEAD:{prefix}")
                return cls(root, prefix, git) if is_tracked else None
        return None

    @cached_property
    def common(self) -> Path:
        """What a worktree shares with the others."""
        return (self.git.folder / self.git.line("rev-parse", "--git-common-dir")).resolve()

    @property
    def head(self) -> str:
        return self.git.answer("rev-parse", "--verify", "--quiet", "HEAD^{commit}")

    @property
    def branch(self) -> str:
        """Empty if HEAD is detached."""
        return self.git.answer("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    @property
    def is_unfinished(self) -> bool:
        return any((self.git.folder / name).exists() for name in UNFINISHED)

    def branches(self) -> dict[str, str]:
        rows = self.git.line(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(row.split(" ") for row in rows.split("\n") if row)

    def staged(self) -> list[str]:
        return self.git.fields("diff-index", "--cached", "--name-only", "-z", "HEAD", "--")

    def url_of(self, remote: str) -> str:
        return self._setting(f"remote.{remote}.pushurl") or self._setting(f"remote.{remote}.url")

    def lend(self, store: Store) -> None:
        """The store reads the checkout's objects where they are."""
        store.keep("objects/info/alternates", encoded(f"{self.common / 'objects'}\n"))
        if (shallow := self.common / "shallow").is_file():
            store.keep("shallow", shallow.read_bytes())

    def as_committed(self, store: Store, commit: str, branch: str) -> Baseline:
        tree, absent = store.tree_of(commit), self._not_checked_out()
        blobs = {
            path: blob
            for path, blob in store.blobs(tree).items()
            if path.startswith(self.prefix) and blob.mode != SUBMODULE and path not in absent
        }
        sha256s = store.sha256s({blob.id for blob in blobs.values()})
        marks = {path: mark(blob.mode, sha256s.get(blob.id, "")) for path, blob in blobs.items()}
        names = ("core.autocrlf", "core.fileMode")
        config = {name: value for name in names if (value := self._setting(name))}
        return Baseline(tree, marks, commit, branch, self.prefix, self._excludes(), config)

    def adopt(self, store: Store, base: Baseline, commit: str, branch: str) -> None:
        """Put the checkout on a new branch at this commit. Any part can be done again."""
        if self.is_on(branch, commit):
            return
        self._check_can_adopt(base, commit, branch)
        ref, before, after = f"refs/heads/{branch}", store.blobs(base.tree), store.blobs(commit)
        pack = store.run(
            "pack-objects", "--revs", "--stdout", given=f"{commit}\n^{base.commit}\n".encode()
        )
        store.using(GIT_OBJECT_DIRECTORY=str(self.common / "objects")).run(
            "unpack-objects", "-q", given=pack
        )
        if is_new := branch not in self.branches():
            self.git.run("update-ref", "-m", "agentops: commit", ref, commit, "")
        try:
            store.using(GIT_INDEX_FILE=str(self.git.folder / "index")).put(
                {path: blob for path, blob in after.items() if before.get(path) != blob},
                removed={path: before[path] for path in before.keys() - after.keys()},
            )
        except GitFailed:  # Another git holds the index.
            if is_new:
                self.git.run("update-ref", "-d", ref, commit)
            raise
        try:
            self.git.run("symbolic-ref", "-m", f"agentops: moving to {branch}", "HEAD", ref)
        except GitFailed as error:
            raise RuntimeError(f"The branch was made, but HEAD is not on it. {error}") from None

    def is_on(self, branch: str, commit: str) -> bool:
        return self.branch == branch and self.head == commit

    def _check_can_adopt(self, base: Baseline, commit: str, branch: str) -> None:
        if (self.head, self.branch) != (base.commit, base.branch) or self.is_unfinished:
            raise WorkspaceError("The checkout's HEAD moved during the work. Commit it by hand.")
        if self.branches().get(branch, commit) != commit:
            raise WorkspaceError(f"The branch {shown(branch)} already exists. Choose another.")
        own = [self.git.folder / name for name in ("HEAD", "index", "logs/HEAD")]
        shared = [self.common / f"{each}refs/heads/{branch}" for each in ("", "logs/")]
        for path in (*own, *shared, self.common / "objects", *self.common.glob("objects/??")):
            if path.resolve() != path:
                raise WorkspaceError(f"{path} is behind a link, so nothing is written to it.")

    def _not_checked_out(self) -> set[str]:
        """What a sparse checkout leaves out has not been deleted."""
        rows = self.git.fields("ls-files", "-t", "-z")
        paths = (row[2:] for row in rows if row[0] == "S")
        return {path for path in paths if not os.path.lexists(self.root / path)}

    def _excludes(self) -> str:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        own = self._setting("core.excludesFile", "--type=path") or config / "git" / "ignore"
        paths = (self.root / own, self.common / "info" / "exclude")
        return "\n".join(decoded(path.read_bytes()) for path in paths if path.is_file())

    def _setting(self, name: str, *options: str) -> str:
        return as_owner(self.git).answer("config", *options, "--get", name)


def as_owner(git: Git) -> Git:
    """With the user's and the system's configuration. It is only for `git config`."""
    env = {name: os.environ[name] for name in AS_OWNER if name in os.environ}
    return replace(git, env=env, is_sealed=False)
