"""What would stop a commit or a pull request. Each error names its cause and its remedy."""

from collections.abc import Iterable

from tools.base.text import is_storable
from tools.toolkits.git.github import GitHub
from tools.toolkits.git.snapshot import filtered
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.paths import shown
from turns.coding.git.work import Change, Work

LONGEST_BRANCH = 200


def check_start(work: Work, branch: str, *, pull_request: bool) -> None:
    check_base(work, branch)
    if checkout := work.checkout:
        if checkout.is_unfinished:
            raise WorkspaceError("A merge or a rebase is under way. Finish or abort it first.")
        _check_clean(checkout.staged())
        _check_free(branch, checkout.branches(), "")
    if pull_request:
        GitHub.of(work.remote)
        tips = work.remote.branches(work.store)
        _check_free(branch, tips, f" at {work.remote.address.url}")
        work.remote.check_has(work.store, work.base.commit, work.base_branch, tips)


def check_base(work: Work, branch: str) -> None:
    if not work.base.commit:
        raise WorkspaceError(
            "The repository has no commit yet. Make the first one yourself."
            if work.checkout
            else "The workspace is not a git repository, so nothing can be committed. "
            "Work in a checkout, or set git.repository."
        )
    _check_clean(work.base.dirty)
    if not work.base_branch:
        raise WorkspaceError("HEAD is detached. Switch to a branch, or set git.base_branch.")
    is_plain = is_storable(branch) and len(branch.encode()) <= LONGEST_BRANCH
    is_plain &= branch.isprintable() and not branch.startswith(("-", "refs/"))
    ref = f"refs/heads/{branch}"
    if (
        not is_plain
        or branch in ("HEAD", "@")
        or work.store.attempt("check-ref-format", ref).returncode
    ):
        raise WorkspaceError(f"'{shown(branch)}' cannot be the name of a branch.")
    if branch.casefold() in (work.base_branch.casefold(), work.base.branch.casefold()):
        raise WorkspaceError(f"{shown(branch)} is the base branch. Name a new one.")


def check_change(work: Work, change: Change) -> None:
    if not change.diff.files:
        raise WorkspaceError("No file has changed, so there is nothing to commit.")
    with work.store.scratch(work.base.tree) as (git, _files):
        if paths := filtered(git, [path for path, mark in change.marks.items() if mark]):
            raise WorkspaceError(
                f"Git stores {_listed(paths)} through a filter, such as LFS, and none is run "
                "here. Commit the change by hand."
            )


def _check_clean(paths: list[str]) -> None:
    if paths:
        raise WorkspaceError(
            f"The working tree is dirty: it has uncommitted changes to {_listed(paths)}. "
            "Commit or stash them first."
        )


def _check_free(branch: str, taken: Iterable[str], where: str) -> None:
    """`a` and `a/b` cannot both be branches."""
    for name in taken:
        if f"{name}/".startswith(f"{branch}/") or branch.startswith(f"{name}/"):
            raise WorkspaceError(
                f"The branch {shown(name)} already exists{where}. Choose another name."
            )


def _listed(paths: Iterable[str]) -> str:
    names = sorted(paths)
    return ", ".join(map(shown, names[:5])) + (f" and {len(names) - 5} more" if names[5:] else "")
