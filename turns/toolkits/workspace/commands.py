from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from tools.declaration.context import ToolContext
from tools.declaration.tool import AnyTool, tool
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import VARIABLE
from tools.workspaces.settings import LONGEST_COMMAND
from turns.toolkits.workspace.shared import WORK_INSIDE, Path, reading, writing

Name = Annotated[str, Field(pattern=f"^{VARIABLE.pattern}$")]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]

INTERRUPTED = (
    "The command was interrupted, and its output is lost. It may have done some or all of its "
    "work. Look before you run it again."
)


@tool(summary="Run {command}", direct=False, timeout=LONGEST_COMMAND + 60)
def workspace_exec(
    ctx: ToolContext,
    command: Annotated[Text, Field(title="Command", min_length=1, max_length=100_000)],
    cwd: Path = ".",
    env: dict[Name, Text] | None = None,
    timeout_seconds: Annotated[float | None, Field(gt=0, le=LONGEST_COMMAND)] = None,
) -> dict[str, Any]:
    """Run a command with sh in the workspace. Nothing that it starts outlives it."""
    fetched = ["untrusted"] if ctx.facts["network"] else []
    of_the_host = [] if ctx.facts["confined"] else ["private"]
    with writing(ctx, *fetched, *of_the_host) as workspace:
        ran = workspace.exec(command, cwd=cwd, env=env, timeout=timeout_seconds, stop=ctx.stop)
    return asdict(ran)


@workspace_exec.facts
def shell_facts(ctx: ToolContext) -> dict[str, Any]:
    with reading(ctx) as workspace:
        if workspace.settings.shell == "off":
            raise WorkspaceError("This workspace's settings turn its shell off.")
        if why := workspace.why_no_shell:
            raise WorkspaceError(why)
    chosen = workspace.settings
    return {"confined": chosen.shell == "confined", "network": chosen.reaches_out}


@workspace_exec.reconcile
def report_interruption(ctx: ToolContext) -> dict[str, Any]:
    """If all that it can have done is in the workspace, whoever planned it can look there."""
    if ctx.facts["network"]:
        raise WorkspaceError("The command could reach outside its workspace.")
    with reading(ctx) as workspace:
        workspace.exists(".")  # A sandbox that has vanished cannot be looked at.
    return {"stdout": "", "stderr": INTERRUPTED, "exit_code": None, "interrupted": True}


workspace_exec.own_rule = WORK_INSIDE
TOOLS: list[AnyTool] = [workspace_exec]
