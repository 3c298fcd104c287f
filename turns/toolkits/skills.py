from typing import Annotated

from pydantic import Field

from tools.base.errors import suggestion
from tools.base.text import shorten, visible
from tools.declaration.errors import ToolError
from tools.declaration.tool import AnyTool, tool
from turns.engine.on_rows import OnRows
from turns.guidance.library import (
    MOST_LISTED_FILES,
    GuidanceError,
    Library,
    Skill,
    library,
    skills_among,
)
from turns.models import AgentPlanItem, AgentTurn

Name = Annotated[str, Field(description="As your instructions list it.")]
Bundled = Annotated[
    str, Field(description="One of its files, such as references/forms.md, in place of the skill.")
]
FILES = "This skill has these files. To read one, call load_skill again with `file`:"


@tool(mode="safe_readonly", summary="Read the skill {name}")
def load_skill(name: Name, file: Bundled = "") -> OnRows:
    """Read a skill's instructions and the list of its files, or one of those files.

    It reads text, and runs nothing. A skill gives you no other tool and approves nothing.
    """

    def read(turn: AgentTurn, item: AgentPlanItem) -> object:
        shelf = library()
        if name not in (own := skills_among(turn.version.skills, shelf)):
            hint = suggestion(name, own)
            raise ToolError(f"You have no skill named '{visible(shorten(name, 64))}'.{hint}")
        try:
            if (skill := shelf.skill(name)).is_withheld:
                raise ToolError("Its author does not let a model load that skill.")
            return shelf.file_of(skill, file) if file else _with_its_files(skill, shelf)
        except GuidanceError as error:
            raise ToolError(str(error)) from None

    return OnRows(read)


def _with_its_files(skill: Skill, shelf: Library) -> str:
    if not (files := shelf.files_of(skill)):
        return skill.text
    lines = [f"- {name}" for name in files[:MOST_LISTED_FILES]]
    more = ["(It has more, which are not listed.)"] if files[MOST_LISTED_FILES:] else []
    return "\n".join([skill.text, "", FILES, *lines, *more])


TOOLS: list[AnyTool] = [load_skill]
