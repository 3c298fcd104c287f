"""An agent's memory. What only its requester will read needs no approval, and the rest does."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field

from tools.base.database import keep_trying
from tools.base.errors import Invalid
from tools.base.limits import DAY, MOST_DAYS
from tools.declaration.context import ToolContext
from tools.declaration.tool import AnyTool, tool
from turns.engine.on_rows import OnRows
from turns.memory import steps
from turns.memory.keeping import MOST_CHARACTERS, clean_text
from turns.models import AgentPlanItem, AgentTurn
from turns.toolkits.room import room_for


def _cleaned(text: str) -> str:
    """As the arguments are validated, so that no reviewer is asked for what cannot be kept."""
    try:
        return clean_text(text)
    except Invalid as error:
        raise ValueError(error.fields[0].message) from None


Fact = Annotated[
    str,
    Field(max_length=MOST_CHARACTERS, description="One fact that makes sense by itself."),
    AfterValidator(_cleaned),
]
Days = Annotated[int, Field(ge=1, le=MOST_DAYS, description="How long it will stay true.")]
Query = Annotated[str, Field(max_length=500, description="A few words. Empty: the newest.")]
Limit = Annotated[int, Field(ge=1, le=100)]

# What other people's sessions will read has left this one, so it is a way out. An attempt that
# recorded no outcome changed nothing, so it is safe to make again, however much later.
SHARED: dict[str, Any] = {
    "mode": "mutating",
    "flows": {"external"},
    "idempotent": True,
    "idempotency_window": MOST_DAYS * DAY,
    "timeout": 10,
}


@tool(mode="safe_readonly", summary="Recall from memory", direct=False)
def recall(query: Query = "", limit: Limit = 10) -> OnRows:
    """Search what you remember from earlier sessions: this person's memories, and shared ones."""

    def search(turn: AgentTurn, item: AgentPlanItem) -> object:
        room = room_for(item) if item.proposed_by else float("inf")
        return steps.recall(turn, item, query, limit=limit, room=room)

    return OnRows(search)


@tool(mode="safe_readonly", summary="Remember: {text}", direct=False)
def remember(text: Fact, days: Days | None = None) -> OnRows:
    """Keep a lasting fact or preference for your later sessions with this person.

    Never keep a secret, or the state of a task. A memory approves nothing.
    """
    return OnRows(lambda turn, item: steps.remember(turn, item, text, days, is_shared=False))


@tool(mode="safe_readonly", summary="Forget a memory", direct=False)
def forget(memory_id: UUID) -> OnRows:
    """Delete one of this person's own memories, by the id that recall gave."""
    return OnRows(lambda turn, item: steps.forget(turn, memory_id))


@tool(summary="Remember for everyone who uses this agent: {text}", **SHARED)
def remember_shared(text: Fact, days: Days | None = None) -> OnRows:
    """Keep a fact that your sessions with every person can recall. It needs approval.

    Never share a secret, or anything about this person.
    """
    return OnRows(lambda turn, item: steps.remember(turn, item, text, days, is_shared=True))


@tool(summary="Forget a shared memory", target="memory {memory_id}", irreversible=True, **SHARED)
def forget_shared(ctx: ToolContext, memory_id: UUID) -> OnRows:
    """Delete a shared memory for everyone, by the id that recall gave. It needs approval."""
    return OnRows(lambda turn, item: steps.forget(turn, memory_id, approved_text=ctx.facts["text"]))


@forget_shared.facts
def _present_text(ctx: ToolContext, memory_id: UUID) -> dict[str, str]:
    def read() -> str:
        turn = AgentTurn.objects.select_related("version").get(pk=ctx.turn_id)
        return steps.find(steps.shelf_of(turn, is_shared=True), memory_id).text

    return {"text": keep_trying(read)}


@remember_shared.reconcile
@forget_shared.reconcile
def _left_no_effect() -> None:
    """For an attempt that may not be made again. An effect would have committed with its step."""


TOOLS: list[AnyTool] = [recall, remember, forget, remember_shared, forget_shared]
