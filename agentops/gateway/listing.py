"""The tools as an MCP client sees them: those that are served, and three that follow a call up."""

from typing import Annotated, Any

import mcp_types as types
from pydantic import Field

from agentops.gateway.answers import REFUSED
from tools.declaration.modes import Flow
from tools.declaration.parameters import Parameters, typed_parameters
from tools.declaration.tool import AnyTool
from turns.gateway.serving import CANCEL, REPEAT, STATUS, await_lost_servers, served_tools
from turns.gateway.standing import Status

INSTRUCTIONS = (
    "People oversee these tools, so a call may have to wait for approval. It has happened only "
    f"when its answer says Done. Otherwise you get a handle for {STATUS}, and a link for your "
    "user. Sending the same call again is safe, and never repeats its effect."
)
ON_WRITES = (
    "It may wait for a person's approval. Calling it again with the same arguments reports on the "
    f"first call, and does not act again: for that, use {REPEAT}."
)
ANSWER_SCHEMA: dict[str, Any] = {
    "type": "object",
    "required": ["status", "message"],
    "properties": {
        "status": {"type": "string", "enum": [*map(str, Status), REFUSED]},
        "message": {"type": "string"},
        "handle": {"type": "string"},
        "url": {"type": "string", "description": "The call's page in the console."},
        "asked_before": {"type": "boolean", "description": "True if nothing new was started."},
        "result": {"description": "What the tool returned, unless it is large or withheld."},
    },
}

Handle = Annotated[str, Field(max_length=64, description="From the answer to an earlier call.")]
Offset = Annotated[int, Field(ge=0, description="Where to go on in a large result.")]


def _by_handle(handle: Handle) -> None: ...


def _by_handle_and_offset(handle: Handle, offset: Offset = 0) -> None: ...


OWN_PARAMETERS = {
    STATUS: Parameters(STATUS, typed_parameters(_by_handle_and_offset)),
    REPEAT: Parameters(REPEAT, typed_parameters(_by_handle)),
    CANCEL: Parameters(CANCEL, typed_parameters(_by_handle)),
}
OWN_DESCRIPTIONS = {
    STATUS: "Get the outcome of an earlier call. If it has none yet, this waits a little for it.",
    REPEAT: (
        "Make a finished call a further time, on purpose. This is a new action with a new effect, "
        "and may need a new approval. Each handle repeats once, so use the newest. "
        f"To learn how a call went, use {STATUS} instead."
    ),
    CANCEL: "Withdraw a call that still waits. One that has begun may take effect all the same.",
}


def listed_tools() -> list[types.Tool]:
    await_lost_servers()
    return [*map(_served, served_tools()), *map(_own, OWN_PARAMETERS)]


def _served(tool: AnyTool) -> types.Tool:
    notes = [
        tool.description,
        ON_WRITES if tool.writes else "",
        "It cannot be undone." if tool.irreversible else "",
        "Its result is sensitive, and is withheld from you." if tool.sensitive else "",
    ]
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description="\n\n".join(filter(None, notes)),
        input_schema=tool.parameters.schema,
        output_schema=ANSWER_SCHEMA,
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=tool.writes,  # No declaration says that a write only adds.
            idempotent_hint=True,  # The gateway makes it so, whatever the tool is.
            open_world_hint=bool(tool.flows & {Flow.EXTERNAL, Flow.UNTRUSTED}),
        ),
    )


def _own(name: str) -> types.Tool:
    return types.Tool(
        name=name,
        description=OWN_DESCRIPTIONS[name],
        input_schema=OWN_PARAMETERS[name].schema,
        output_schema=ANSWER_SCHEMA,
        annotations=types.ToolAnnotations(
            read_only_hint=name == STATUS,
            destructive_hint=name != STATUS,
            idempotent_hint=True,
            open_world_hint=name == REPEAT,
        ),
    )
