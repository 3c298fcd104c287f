"""The steps that only a run's own code takes."""

from contextlib import suppress
from typing import Any

from tools.base.text import shorten
from tools.base.yaml_text import BadYaml, read_values
from tools.declaration.context import ToolContext
from tools.declaration.tool import AnyTool, tool
from tools.workspaces.editing import Text
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Workspace
from turns.coding.verdicts import Verdict
from turns.toolkits.workspace.reads import READ
from turns.toolkits.workspace.shared import reading

INSTRUCTIONS, SKILLS = "AGENTS.md", ".agents/skills/*/SKILL.md"
LONGEST_INSTRUCTIONS = 32_000
MOST_SKILLS = 50
MOST_NAMES = 200


@tool(summary="Look for the repository's instructions and skills", **READ)
def coding_survey(ctx: ToolContext) -> dict[str, Any]:
    """What a model is told of a repository before it looks for itself."""
    with reading(ctx) as workspace:
        is_off = workspace.settings.shell == "off"
        paths = workspace.glob(SKILLS, limit=MOST_SKILLS).items
        return {
            "names": workspace.readdir()[:MOST_NAMES],
            "instructions": shorten(_text(workspace, INSTRUCTIONS), LONGEST_INSTRUCTIONS),
            "skills": {path: _description(_text(workspace, path)) for path in paths},
            "denied": list(workspace.settings.deny),
            "why_no_shell": "Its shell is turned off." if is_off else workspace.why_no_shell,
        }


@tool(summary="Note the dependency files' digests", **READ)
def coding_digests(ctx: ToolContext, paths: list[str]) -> dict[str, str | None]:
    """None for one that is not a regular file."""
    with reading(ctx) as workspace:
        return dict.fromkeys(paths) | workspace.digests(paths)


@tool(mode="safe_readonly", direct=False, summary="Judge the run by its checks")
def coding_conclude(ctx: ToolContext, verdict: Verdict, problem: str = "") -> str:
    """Record how the run came out. Anything short of success keeps its turn from being done."""
    if verdict != Verdict.PASSED or problem:
        ctx.fall_short(f"{verdict.sentence} {problem}".strip())
    return verdict.value


def _text(workspace: Workspace, path: str) -> str:
    """Nothing, for one that is missing, denied or not text."""
    with suppress(WorkspaceError):
        return Text.of(path, workspace.read(path)).readable
    return ""


def _description(skill: str) -> str:
    if skill.startswith("---"):
        with suppress(BadYaml):
            matter, _root = read_values(skill[3:].partition("\n---")[0][:10_000])
            if isinstance(matter, dict) and isinstance(words := matter.get("description"), str):
                return shorten(" ".join(words.split()), 1024)
    return ""


coding_conclude.judges_turn = True
TOOLS: list[AnyTool] = [coding_survey, coding_digests, coding_conclude]
