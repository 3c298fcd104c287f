"""Every model gets these once its prompt names an artifact."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from tools.base.database import keep_trying
from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.declaration.tool import AnyTool, tool
from turns.artifacts.paging import page_of
from turns.artifacts.searching import search
from turns.models import AgentPlanItem
from turns.toolkits.room import room_for

Offset = Annotated[int, Field(ge=0, description="In characters.")]
Wanted = Annotated[str, Field(min_length=1, max_length=200, description="Not a pattern.")]


@tool(mode="safe_readonly", summary="Read an artifact from character {offset}")
def read_artifact(ctx: ToolContext, artifact_id: str, offset: Offset = 0) -> dict[str, Any]:
    """Read one page of a large result or file. For the next page, pass `next_offset`."""
    text = _text(ctx, artifact_id, offset)
    page = page_of(text, offset, room=_room(ctx))
    end = offset + len(page)
    return {
        "offset": offset,
        "next_offset": end if end < len(text) else None,
        "total_characters": len(text),
        "text": page,
    }


@tool(mode="safe_readonly", summary="Search an artifact for {text}")
def search_artifact(
    ctx: ToolContext, artifact_id: str, text: Wanted, offset: Offset = 0
) -> dict[str, Any]:
    """Find plain text in a large result or file, in any case. For more, pass `next_offset`."""
    return asdict(search(_text(ctx, artifact_id, offset), text, offset, room=_room(ctx)))


def _text(ctx: ToolContext, artifact_id: str, offset: int) -> str:
    text = ctx.artifacts.text(artifact_id)
    if offset > len(text):
        raise ToolError(f"The artifact has only {len(text)} characters. Use a lower offset.")
    return text


def _room(ctx: ToolContext) -> int:
    calls = AgentPlanItem.objects.only("turn", "proposed_by")
    return keep_trying(lambda: room_for(calls.get(pk=ctx.idempotency_key)))


TOOLS: list[AnyTool] = [read_artifact, search_artifact]
