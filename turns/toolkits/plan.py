from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tools.declaration.tool import tool

MOST_ENTRIES = 50


class PlanEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(min_length=1, max_length=300, description="What you will do, for a person.")
    tool: str = Field(default="", max_length=64, description="The tool that will do it, if any.")


Entries = Annotated[list[PlanEntry], Field(max_length=MOST_ENTRIES)]


@tool(mode="safe_readonly", summary="Announce a plan")
def plan(steps: Entries) -> str:
    """Tell the people who follow this task what you have yet to do, in order.

    Call it before a task of several steps, and again whenever the plan changes. A step is ticked
    off when its tool has run. A plan approves nothing.
    """
    return "The plan is shown. Each write still needs its own approval."
