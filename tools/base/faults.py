"""Named places in a turn at which a test or a drill can crash the worker."""

from collections.abc import Callable
from enum import StrEnum


class Point(StrEnum):
    """In the order in which a turn reaches them."""

    CLAIMED = "claimed"
    MODEL_INTENDED = "model_intended"
    MODEL_ANSWERED = "model_answered"  # The reply is in memory only.
    MODEL_STORED = "model_stored"
    READ_INTENDED = "read_intended"
    READ_RETURNED = "read_returned"
    FACTS_READ = "facts_read"
    PAUSING = "pausing"  # The request is stored, and the turn is still leased.
    WRITE_ADMITTING = "write_admitting"  # Inside the intent's transaction.
    WRITE_INTENDED = "write_intended"  # The intent is stored, and the tool has not begun.
    WRITE_RETURNED = "write_returned"  # The effect has happened, and nobody knows.
    WRITE_STORING = "write_storing"  # Inside the outcome's transaction.
    WRITE_STORED = "write_stored"
    RECONCILED = "reconciled"  # The hook has answered, in memory only.
    ENDING = "ending"


listener: Callable[[Point], None] | None = None
"""Set only by `agentops.testing`."""


def reach(point: Point) -> None:
    if listener:
        listener(point)
