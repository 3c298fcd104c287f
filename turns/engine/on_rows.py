from collections.abc import Callable
from dataclasses import dataclass

from turns.models import AgentPlanItem, AgentTurn

WAITS_ON = object()
"""What an `OnRows` returns once it has made its step into one that waits."""


@dataclass(frozen=True)
class OnRows:
    """What one of our own tools returns when its work is on the console's own rows.

    The function runs under the turn's lock, in the transaction that records the step's outcome, so
    a crash cannot part the two. It returns the result, or raises ToolError before any change.
    """

    function: Callable[[AgentTurn, AgentPlanItem], object]
