from typing import Annotated, Any, Literal

from pydantic import Field

from tools.base.errors import Invalid
from tools.declaration.errors import ToolError
from tools.declaration.tool import tool
from turns.engine.on_rows import WAITS_ON, OnRows
from turns.engine.waits import Asking, find_assignee, put_question
from turns.models import AgentPlanItem, AgentTurn
from turns.toolkits.answers import answer_parameters

TYPES: dict[str, Any] = {"text": str, "number": float, "yes_no": bool}
Choices = Annotated[list[str], Field(max_length=50, description="Only for the kind `choice`.")]


@tool(mode="safe_readonly", summary="Ask: {question}", direct=False)
def ask(
    question: Annotated[str, Field(min_length=1, max_length=4000)],
    kind: Literal["text", "number", "yes_no", "choice"] = "text",
    choices: Choices | None = None,
) -> OnRows:
    """Ask the person who gave you this task, and wait for the answer. It may take days.

    Use it when you lack something that only they know. An answer approves nothing.
    """
    answer_type = TYPES.get(kind)
    if kind == "choice" or choices:
        if len(set(choices or [])) < 2:
            raise ToolError("Give at least two different choices.")
        answer_type = Literal[tuple(choices or [])]
    asking = Asking(question, answer_parameters(answer_type).schema)

    def put(turn: AgentTurn, item: AgentPlanItem) -> object:
        try:
            find_assignee(turn, asking.to)
        except Invalid as nobody:
            raise ToolError(str(nobody)) from None
        put_question(turn, item, asking)
        return WAITS_ON

    return OnRows(put)
