"""A notice board kept in var/notices/. Replace it with tools for your own systems."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from agentops.sdk import Rejected, Run, ToolContext, playbook, tool

BOARD = Path(__file__).parent.parent / "var" / "notices"

Text = Annotated[str, Field(title="Notice", description="What everyone will read.", min_length=1)]


@tool(mode="safe_readonly")  # Runs without approval.
def list_notices() -> list[str]:
    """Read the notices that are on the board."""
    return sorted(path.read_text(encoding="utf-8") for path in BOARD.glob("*.txt"))


@tool(mode="mutating", summary="Post the notice: {text}", idempotent=True)  # Waits for a reviewer.
def post_notice(ctx: ToolContext, text: Text) -> str:
    """Put a notice on the board."""
    BOARD.mkdir(exist_ok=True)
    # Every attempt of one step has the same key, so a repeat cannot post a second notice.
    (BOARD / f"{ctx.idempotency_key}.txt").write_text(text, encoding="utf-8")
    return "Posted."


@playbook  # An agent that needs no model. Its parameters are its form.
def announce(run: Run, text: Text) -> str:
    """Post a notice, unless it is already on the board."""
    if text in run.call(list_notices):
        return "That notice is already on the board."
    try:
        run.call(post_notice, text=text)
    except Rejected as no:
        return f"Not posted: {no.reason}"
    return "The notice is on the board."
