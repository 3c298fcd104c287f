"""What leaves the machine. The tree that is sent is the one in the approved facts."""

from typing import Annotated, Any

from pydantic import Field

from tools.declaration.context import ToolContext
from tools.declaration.own_rule import OwnRule
from tools.declaration.tool import tool
from tools.previews.kinds import PatchPreview
from tools.toolkits.git.github import GitHub
from tools.workspaces.errors import Unreachable, WorkspaceError
from tools.workspaces.paths import shown
from turns.coding.git.obstacles import check_base, check_change
from turns.coding.git.previews import place_of, whole_change
from turns.coding.git.work import Work, working

Branch = Annotated[str, Field(title="Branch")]
Message = Annotated[str, Field(title="Commit message", pattern=r"\S")]

OUTWARD: dict[str, Any] = {
    "direct": False,
    "flows": ["external"],
    "target": "branch {branch}",
    "timeout": 300,
}


@tool(summary="Push the change to the branch {branch}", **OUTWARD)
def git_push(ctx: ToolContext, message: Message, branch: Branch) -> dict[str, Any]:
    """Push the workspace's change as one commit on a new branch."""
    with working(ctx) as work:
        _send(work, commit := _planned(work, ctx, message, branch), branch)
        return _receipt(work, commit, branch)


@git_push.facts
def push_facts(ctx: ToolContext, branch: str) -> dict[str, Any]:
    with working(ctx) as work:
        return _facts(work, branch)


@git_push.reconcile
def find_push(ctx: ToolContext, message: str, branch: str) -> dict[str, Any] | None:
    with working(ctx) as work:
        commit = _planned(work, ctx, message, branch)
        tip = work.remote.branches(work.store).get(branch)
        if tip in (None, _pushed(work, branch)) and tip != commit:
            return None
        if tip != commit:  # Someone may have built on it since.
            work.remote.check_has(work.store, commit, branch, {branch: str(tip)})
        return _receipt(work, commit, branch)


@tool(summary="Open a pull request: {title}", **OUTWARD)
def git_open_pull_request(
    ctx: ToolContext,
    title: Annotated[str, Field(pattern=r"\S", max_length=256)],
    body: Annotated[str, Field(max_length=65_536)],
    branch: Branch,
) -> dict[str, Any]:
    """Open a pull request for the workspace's change. If the branch lacks it, it is pushed."""
    with working(ctx) as work:
        commit = _planned(work, ctx, title, branch)
        github, base = GitHub.of(work.remote), work.base_branch
        found = github.find(branch, base, commit)  # First, as a failure here must change nothing.
        has_pushed = _send(work, commit, branch)
        try:
            opened = found or github.open(title, body, branch, base)
        except (WorkspaceError, Unreachable) as error:
            if has_pushed:
                raise RuntimeError(f"{commit[:12]} was pushed, and then: {error}") from None
            raise
        return opened | _receipt(work, commit, branch)


@git_open_pull_request.facts
def pull_request_facts(ctx: ToolContext, branch: str) -> dict[str, Any]:
    with working(ctx) as work:
        return _facts(work, branch) | {"pull_requests": GitHub.of(work.remote).url}


@git_open_pull_request.reconcile
def find_pull_request(ctx: ToolContext, title: str, branch: str) -> dict[str, Any] | None:
    with working(ctx) as work:
        commit, github = _planned(work, ctx, title, branch), GitHub.of(work.remote)
        if github.url != ctx.facts["pull_requests"]:
            raise WorkspaceError("The settings now name another repository on GitHub.")
        found = github.find(branch, ctx.facts["base_branch"], commit)
        return found and found | _receipt(work, commit, branch)


@git_push.preview
@git_open_pull_request.preview
def change_preview(ctx: ToolContext) -> list[PatchPreview]:
    return whole_change(ctx.facts)


def _facts(work: Work, branch: str) -> dict[str, Any]:
    check_base(work, branch)
    check_change(work, change := work.change())
    facts = place_of(work, change.diff) | {
        "destination": work.remote.address.url,
        "base_branch": work.base_branch,
        "base_commit": work.base.commit,
        "author": work.settings.author,
        "digest": change.digest,
        "files_changed": len(change.diff.files),
    }
    if committed := work.result_of("git_commit").get("tree"):
        facts["is_as_committed"] = committed == change.diff.after
        facts |= {} if facts["is_as_committed"] else {"committed_tree": committed}
    return facts


def _planned(work: Work, ctx: ToolContext, message: str, branch: str) -> str:
    """The commit with the approved tree. It follows this turn's earlier push, if there was one."""
    if work.remote.address.url != ctx.facts["destination"]:
        raise WorkspaceError("The remote is no longer the one that was approved.")
    tree, base = ctx.facts["tree"], work.base  # It rebuilds a lost store.
    parent = _pushed(work, branch) or base.commit
    if not work.store.has(parent):
        work.remote.fetch(work.store, parent)
    return parent if work.store.tree_of(parent) == tree else work.commit(tree, message, parent)


def _pushed(work: Work, branch: str) -> str | None:
    earlier = work.result_of("git_push")
    is_here = (earlier.get("branch"), earlier.get("remote")) == (branch, work.remote.address.url)
    return earlier["commit"] if is_here else None


def _send(work: Work, commit: str, branch: str) -> bool:
    """Whether it had to be pushed."""
    tips = work.remote.branches(work.store)
    if tips.get(branch) not in (None, commit, _pushed(work, branch)):
        raise WorkspaceError(
            f"The branch {shown(branch)} at {work.remote.address.url} holds someone else's work. "
            "Choose another name."
        )
    work.remote.check_has(work.store, work.base.commit, work.base_branch, tips)
    if is_missing := tips.get(branch) != commit:
        work.remote.push(work.store, commit, branch)
    return is_missing


def _receipt(work: Work, commit: str, branch: str) -> dict[str, Any]:
    return {"commit": commit, "branch": branch, "remote": work.remote.address.url}


git_push.own_rule = git_open_pull_request.own_rule = OwnRule()
