"""From the baseline to the commit. None of this leaves the machine."""

from typing import Annotated, Any

from pydantic import Field

from tools.base.limits import limits
from tools.base.text import storable
from tools.declaration.context import ToolContext
from tools.declaration.own_rule import OwnRule
from tools.declaration.tool import AnyTool, tool
from tools.previews.kinds import PatchPreview
from tools.toolkits.git.changes import Changes
from tools.workspaces.errors import WorkspaceError
from turns.coding.git.obstacles import check_base, check_change, check_start
from turns.coding.git.previews import dependency_change, place_of
from turns.coding.git.publishing import Branch, Message, git_open_pull_request, git_push
from turns.coding.git.work import Change, Work, working

READ: dict[str, Any] = {"mode": "safe_readonly", "direct": False, "timeout": 900}
WRITE: dict[str, Any] = {"direct": False, "idempotent": True, "timeout": 120}
LONGEST_PATCH = 20_000


@tool(summary="Note the files at the start", **READ)
def git_start(
    ctx: ToolContext, commit: bool, pull_request: bool, branch: str = ""
) -> dict[str, Any]:
    """Record what this turn's diff starts from, and check that it can be committed or sent."""
    with working(ctx) as work:
        branch = branch or f"agentops/{work.turn.pk.hex[-12:]}"
        work.base = work.recorded_base() or work.as_it_is()
        if commit or pull_request:
            check_start(work, branch, pull_request=pull_request)
        if not work.row.base_commit:  # Only now, so that a retry sees a tree that was cleaned.
            work.base.save(work.store, work.turn.pk.hex)
        return {
            "base_commit": work.base.commit,
            "base_branch": work.base_branch,
            "branch": branch,
            "start_branch": work.base.branch,
            "was_clean": not work.base.dirty,
        }


@tool(summary="Read the diff", **READ)
def git_diff(ctx: ToolContext) -> dict[str, Any]:
    """What has changed in the workspace since the start."""
    with working(ctx) as work:
        text = (change := work.change()).diff.text()
        if (more := len(text) - LONGEST_PATCH) > 0:
            text = f"{text[:LONGEST_PATCH]}\n[{more:,} more characters are left out.]\n"
        return _described(work, change) | {"patch": text}


@tool(summary="Keep the diff as diff.patch", **READ)
def git_attach_diff(ctx: ToolContext) -> dict[str, Any]:
    """Make a file of the exact diff, which `git apply` accepts."""
    with working(ctx) as work:
        patch = (change := work.change()).diff.patch()
        if len(patch) > (most := limits().upload_bytes):
            raise WorkspaceError(f"The diff is larger than {most:,} bytes (limits.upload_bytes).")
        return _described(work, change) | {"file": ctx.attach("diff.patch", patch)}


@tool(summary="Accept the changes to dependency files", **WRITE)
def git_accept_dependencies(
    ctx: ToolContext,
    preapproved: Annotated[bool, Field(title="Approved beforehand")],
) -> dict[str, Any]:
    """Let the work go on with these manifests and lock files. It changes nothing itself."""
    return {"accepted": sorted(ctx.facts["dependency_files"])}


@git_accept_dependencies.facts
def dependency_facts(ctx: ToolContext, preapproved: bool) -> dict[str, Any]:
    with working(ctx) as work:
        change = work.change()
        files = [file for file in change.diff.files if file.is_dependency]
        digests = {file.old_path: "deleted" for file in files}
        digests |= {file.path: change.marks[file.path][7:] or "deleted" for file in files}
        facts = {"preapproved": preapproved, "dependency_files": digests}
        return facts | (place_of(work, _only(work, change, set(digests))) if files else {})


@git_accept_dependencies.preview
def dependency_preview(ctx: ToolContext) -> PatchPreview | None:
    return dependency_change(ctx.facts)


@tool(summary="Commit the change on the branch {branch}", **WRITE)
def git_commit(
    ctx: ToolContext,
    message: Message,
    branch: Branch,
    digest: Annotated[str, Field(description="Of the change that passed the checks.")],
) -> dict[str, Any]:
    """Commit the workspace's change on a new branch."""
    with working(ctx) as work:
        commit = work.commit(ctx.facts["tree"], message)
        if work.checkout:
            work.checkout.adopt(work.store, work.base, commit, branch)
        else:
            work.store.run("update-ref", f"refs/heads/{branch}", commit)
        return {"commit": commit, "branch": branch, "tree": ctx.facts["tree"]}


@git_commit.facts
def commit_facts(ctx: ToolContext, branch: str, digest: str) -> dict[str, Any]:
    with working(ctx) as work:
        check_base(work, branch)
        if (change := work.change()).digest != digest:
            raise WorkspaceError("The files have changed since the checks. Run them again.")
        check_change(work, change)
        return {"base_commit": work.base.commit, "tree": change.diff.after}


@git_commit.reconcile
def find_commit(ctx: ToolContext, message: str, branch: str) -> dict[str, Any] | None:
    with working(ctx) as work:
        commit = work.commit(ctx.facts["tree"], message)
        if work.checkout:
            is_made = work.checkout.is_on(branch, commit)
        else:
            is_made = work.store.answer("rev-parse", "--verify", f"refs/heads/{branch}") == commit
        return {"commit": commit, "branch": branch, "tree": ctx.facts["tree"]} if is_made else None


def _described(work: Work, change: Change) -> dict[str, Any]:
    files = [
        {
            "path": storable(file.path),
            "status": file.status,
            "added": file.added,
            "removed": file.removed,
            "is_dependency": file.is_dependency,
        }
        for file in change.diff.files
    ]
    return {"base_commit": work.base.commit, "digest": change.digest, "files": files}


def _only(work: Work, change: Change, paths: set[str]) -> Changes:
    """The change to these paths alone, so that other edits leave an approval standing."""
    diff = change.diff
    before, after = work.store.blobs(diff.before), work.store.blobs(diff.after)
    with work.store.scratch(diff.before) as (git, _files):
        removed = {path: before[path] for path in paths - after.keys()}
        git.put({path: after[path] for path in paths & after.keys()}, removed=removed)
        return Changes(work.store, diff.before, git.line("write-tree"), diff.more_dependencies)


git_commit.own_rule = OwnRule("Built in: a commit that is not pushed", allows=lambda facts: True)
git_accept_dependencies.own_rule = OwnRule(
    "Built in: no dependency file changed, or that was approved beforehand",
    allows=lambda facts: facts["preapproved"] is True or not facts["dependency_files"],
)

TOOLS: list[AnyTool] = [
    git_start,
    git_diff,
    git_attach_diff,
    git_accept_dependencies,
    git_commit,
    git_push,
    git_open_pull_request,
]
