from typing import Annotated, Any, Literal

from pydantic import Field

from tools.declaration.errors import ToolError
from tools.declaration.tool import tool
from turns.engine.waits import Asking
from turns.toolkits.answers import answer_parameters

TYPES: dict[str, Any] = {"text": str, "number": float, "yes_no": bool}
Choices = Annotated[list[str], Field(max_length=50, description="Only for the kind `choice`.")]


@tool(mode="safe_readonly", summary="Ask: {question}")
def ask(
    question: Annotated[str, Field(min_length=1, max_length=4000)],
    kind: Literal["text", "number", "yes_no", "choice"] = "text",
    choices: Choices | None = None,
) -> Asking:
    """Ask the person who gave you this task, and wait for the answer. It may take days.

    Use it when you lack something that only they know. An answer approves nothing.
    """
    if kind == "choice" or choices:
        if len(set(choices or [])) < 2:
            raise ToolError("Give at least two different choices.")
        return Asking(question, answer_parameters(Literal[tuple(choices or [])]).schema)
    return Asking(question, answer_parameters(TYPES[kind]).schema)
