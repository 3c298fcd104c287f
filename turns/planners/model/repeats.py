"""Stopping a model that asks for the same failing call again and again."""

from collections import Counter
from collections.abc import Sequence

from tools.base import canonical
from turns.engine.interrupts import Paused
from turns.models import AgentPlanItem, AgentTurn, ItemStatus

MOST_REPEATS = 3


def check_for_repeats(turn: AgentTurn, items: Sequence[AgentPlanItem]) -> None:
    """The count is the turn's own. It starts again when that call works, and after a retry."""
    failures: Counter[tuple[str, str]] = Counter()
    calls = [item for item in items[turn.forgiven_through :] if item.proposed_by]
    if sum(call.status != ItemStatus.COMMITTED for call in calls) < MOST_REPEATS:
        return
    for call in calls:
        arguments = call.arguments  # The same call may be spaced or ordered differently.
        same = (call.tool, call.proposed_text if arguments is None else canonical.spell(arguments))
        failures[same] = 0 if call.status == ItemStatus.COMMITTED else failures[same] + 1
        if failures[same] >= MOST_REPEATS:
            raise Paused.for_operator(
                "repeated_failure",
                f"The model made the same failing call {MOST_REPEATS} times. {call}: {call.error} "
                "Retry to let it go on, or cancel the turn.",
                call.service,
            )
