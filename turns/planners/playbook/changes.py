"""The error of a playbook whose code no longer asks for a recorded step: written, and read back.

What the code asks for instead is no step of the turn, and its arguments are content, which an
event's `data` may not hold. So only the error has it, and is erased with the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from tools.base.text import shorten, visible
from turns.engine.interrupts import Paused
from turns.models import AgentPlanItem

ENDS, ASKS = "ends before it", "asks for "
ADVICE = ". Restore the code, or put the change behind run.patched, and retry. Or cancel the turn."


@dataclass(frozen=True)
class CodeChange:
    recorded: AgentPlanItem
    tool: str = ""
    """What the code now asks for. Empty if it ends before the recorded step."""
    arguments_text: str = ""
    """Read back from an error, long arguments are cut short."""

    def as_pause(self) -> Paused:
        instead = ASKS + _in_words(self.tool, self.arguments_text) if self.tool else ENDS
        return Paused.for_operator("playbook_changed", _opening(self.recorded) + instead + ADVICE)

    @classmethod
    def told_by(cls, error: str, items: Iterable[AgentPlanItem]) -> "CodeChange | None":
        """The recorded step is passed over whole, so nothing in its arguments can mislead."""
        for item in items:
            if error.startswith(opening := _opening(item)):
                instead = error.removeprefix(opening).removesuffix(ADVICE)
                if instead == ENDS:
                    return cls(item)
                tool, _, arguments_text = instead.removeprefix(ASKS).partition(" ")
                return cls(item, tool, arguments_text)
        return None


def _opening(item: AgentPlanItem) -> str:
    recorded = _in_words(item.tool, item.proposed_text)
    return f"Step {item.ordinal} was recorded as {recorded}, but the playbook now "


def _in_words(tool: str, arguments_text: str) -> str:
    return f"{tool} {visible(shorten(arguments_text, 500))}"
