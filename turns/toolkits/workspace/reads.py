from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from tools.declaration.context import ToolContext
from tools.declaration.files import File
from tools.declaration.tool import AnyTool, tool
from tools.workspaces.editing import Text
from tools.workspaces.interface import MOST_FOUND
from turns.toolkits.workspace.shared import Path, reading
from turns.workspaces.preparing import PREPARING_SECONDS

Limit = Annotated[int, Field(ge=1, le=10_000)]
READ: dict[str, Any] = {"mode": "safe_readonly", "direct": False, "timeout": PREPARING_SECONDS}


@tool(summary="Read {path}", **READ)
def workspace_read(
    ctx: ToolContext,
    path: Path,
    first_line: Annotated[int, Field(ge=1)] = 1,
    lines: Annotated[int | None, Field(ge=1, description="By default, to the end.")] = None,
) -> str:
    """Read a text file in the workspace, or some of its lines."""
    with reading(ctx) as workspace:
        return Text.of(path, workspace.read(path)).lines(first_line, lines)


@tool(summary="Attach {path}", **READ)
def workspace_attach(ctx: ToolContext, path: Path) -> File:
    """Copy any file out of the workspace, for people to download and other tools to take."""
    with reading(ctx) as workspace:
        return ctx.attach(path, workspace.read(path))


@tool(summary="Search {path} for {pattern}", **READ)
def workspace_grep(
    ctx: ToolContext,
    pattern: Annotated[str, Field(min_length=1, description="As for grep -E.")],
    path: Path = ".",
    glob: Annotated[str, Field(description="Only files named like this, such as *.py.")] = "",
    ignore_case: bool = False,
    limit: Limit = MOST_FOUND,
) -> dict[str, Any]:
    """Find the lines that match a regular expression, in the workspace's text files."""
    with reading(ctx) as workspace:
        found = workspace.grep(pattern, path=path, glob=glob, ignore_case=ignore_case, limit=limit)
    return {"matches": list(map(asdict, found.items)), "has_more": found.has_more}


@tool(summary="List the files like {pattern}", **READ)
def workspace_glob(
    ctx: ToolContext,
    pattern: Annotated[str, Field(min_length=1, description="Such as src/**/*.py.")],
    limit: Limit = MOST_FOUND,
) -> dict[str, Any]:
    """Find the workspace's files by their paths."""
    with reading(ctx) as workspace:
        found = workspace.glob(pattern, limit=limit)
    return {"paths": found.items, "has_more": found.has_more}


@tool(summary="Look at {path}", **READ)
def workspace_stat(ctx: ToolContext, path: Path) -> dict[str, Any]:
    """Tell whether a path in the workspace is a file, a folder or a link, and its size and age."""
    with reading(ctx) as workspace:
        return asdict(workspace.stat(path))


@tool(summary="List the folder {path}", **READ)
def workspace_readdir(ctx: ToolContext, path: Path = ".") -> list[str]:
    """List the names in one of the workspace's folders."""
    with reading(ctx) as workspace:
        return workspace.readdir(path)


@tool(summary="See whether {path} exists", **READ)
def workspace_exists(ctx: ToolContext, path: Path) -> bool:
    """Tell whether a path exists in the workspace."""
    with reading(ctx) as workspace:
        return workspace.exists(path)


TOOLS: list[AnyTool] = [
    workspace_read,
    workspace_attach,
    workspace_grep,
    workspace_glob,
    workspace_stat,
    workspace_readdir,
    workspace_exists,
]
