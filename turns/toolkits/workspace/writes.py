"""A file's digests before and after are the facts, so they also tell what a lost attempt did."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from tools.declaration.context import ToolContext
from tools.declaration.files import File
from tools.declaration.tool import AnyTool, tool
from tools.previews.kinds import DiffPreview
from tools.workspaces.editing import Text
from tools.workspaces.errors import Missing, Unreachable, Vanished, WorkspaceError
from tools.workspaces.interface import Workspace
from tools.workspaces.paths import normal, shown
from turns.toolkits.workspace.previews import keep_sides, partial_diff, whole_diff
from turns.toolkits.workspace.shared import WORK_INSIDE, Path, reading, writing

Change = Callable[[bytes | None, int], bytes]
"""From a file's content, or None if there is none, and its largest size, to its new content."""

WRITE: dict[str, Any] = {"direct": False, "idempotent": True, "timeout": 60}


@tool(summary="Write {path}", **WRITE)
def workspace_write(ctx: ToolContext, path: Path, content: str | File) -> dict[str, Any]:
    """Make or replace a file in the workspace. Text keeps the file's encoding and line endings."""
    return _apply(ctx, path, partial(_replaced, path, content))


@workspace_write.facts
def write_facts(ctx: ToolContext, path: str, content: str | File) -> dict[str, Any]:
    return _facts(ctx, path, partial(_replaced, path, content))


@workspace_write.preview
def write_preview(ctx: ToolContext, path: str, content: str | File) -> DiffPreview | None:
    if (diff := whole_diff(ctx.facts)) or isinstance(content, File):
        return diff
    return partial_diff("", content, f"{path}, in place of any text that it has")


@tool(summary="Edit {path}", **WRITE)
def workspace_edit(
    ctx: ToolContext,
    path: Path,
    old: Annotated[str, Field(description="Exactly as the file has it, and only once there.")],
    new: str,
    everywhere: Annotated[bool, Field(description="Replace every occurrence.")] = False,
) -> dict[str, Any]:
    """Replace some text in one of the workspace's files."""
    return _apply(ctx, path, partial(_edited, path, old, new, everywhere))


@workspace_edit.facts
def edit_facts(ctx: ToolContext, path: str, old: str, new: str, everywhere: bool) -> dict[str, Any]:
    return _facts(ctx, path, partial(_edited, path, old, new, everywhere))


@workspace_edit.preview
def edit_preview(ctx: ToolContext, path: str, old: str, new: str) -> DiffPreview:
    return whole_diff(ctx.facts) or partial_diff(old, new, f"{path}, only the replaced text")


@workspace_write.reconcile
@workspace_edit.reconcile
def find_change(ctx: ToolContext, path: str) -> dict[str, Any] | None:
    with reading(ctx) as workspace:
        now = _digest(_content(workspace, path))
    if now == ctx.facts["after"]:
        return {"path": normal(path), "sha256": now}
    if now != ctx.facts["before"]:
        raise WorkspaceError(f"{shown(path)} is neither as it was nor as it was to be.")
    return None


@tool(summary="Make the folder {path}", **WRITE)
def workspace_mkdir(ctx: ToolContext, path: Path) -> dict[str, Any]:
    """Make a folder in the workspace, with any folders above it."""
    with writing(ctx) as workspace:
        workspace.mkdir(path)
    return {"path": normal(path)}


@workspace_mkdir.facts
def mkdir_facts(ctx: ToolContext, path: str) -> dict[str, Any]:
    with reading(ctx) as workspace:
        return {"confined": True, "path": workspace.denials.check(path)}


@tool(summary="Remove {path}", **WRITE)
def workspace_rm(ctx: ToolContext, path: Path, recursive: bool = False) -> dict[str, Any]:
    """Remove a file from the workspace, or with `recursive` a folder and all that it holds."""
    with writing(ctx, alone=True) as workspace:
        workspace.rm(path, recursive=recursive)
    return {"path": normal(path)}


@workspace_rm.facts
def rm_facts(ctx: ToolContext, path: str) -> dict[str, Any]:
    with reading(ctx) as workspace:
        found = workspace.stat(path)
    kind = "link" if found.is_link else "folder" if found.is_directory else "file"
    return {"confined": True, "path": normal(path), "kind": kind}


@workspace_rm.reconcile
def find_removal(ctx: ToolContext, path: str) -> dict[str, Any] | None:
    with reading(ctx) as workspace:
        try:
            workspace.stat(path)
        except Missing:
            return {"path": normal(path)}
    return None


def _replaced(path: str, content: str | File, before: bytes | None, most: int) -> bytes:
    if isinstance(content, File):
        return content.read()
    return content.encode() if before is None else Text.of(path, before).rewritten(content)


def _edited(
    path: str, old: str, new: str, everywhere: bool, before: bytes | None, most: int
) -> bytes:
    if before is None:
        raise Missing(f"There is no file {shown(path)}.")
    return Text.of(path, before).edited(old, new, everywhere=everywhere, most=most)


def _facts(ctx: ToolContext, path: str, change: Change) -> dict[str, Any]:
    with reading(ctx) as workspace:
        before, most = _content(workspace, path), workspace.settings.file_bytes
    if len(after := change(before, most)) > most:  # It could not be read back, even to reconcile.
        raise WorkspaceError(f"{shown(path)} would have over {most:,} bytes. Nothing was changed.")
    digests = {"before": _digest(before), "after": _digest(after)}
    keep_sides(digests, before, after)
    return {"confined": True, "path": normal(path), **digests}


def _apply(ctx: ToolContext, path: str, change: Change) -> dict[str, Any]:
    with writing(ctx, alone=True) as workspace:  # Or two tasks could each undo the other's edit.
        try:
            before = _content(workspace, path)
        except Vanished as error:
            raise Unreachable(f"Nothing was written. {error}") from None
        if _digest(before) != ctx.facts["before"]:
            raise WorkspaceError(f"{shown(path)} has just changed. Read it again.")
        workspace.write(path, change(before, workspace.settings.file_bytes))
    return {"path": normal(path), "sha256": ctx.facts["after"]}


def _content(workspace: Workspace, path: str) -> bytes | None:
    try:
        return workspace.read(path)
    except Missing:
        return None


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


TOOLS: list[AnyTool] = [workspace_write, workspace_edit, workspace_mkdir, workspace_rm]
for _each in TOOLS:
    _each.own_rule = WORK_INSIDE
