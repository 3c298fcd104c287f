"""How the engine unwinds a planner. They are not Exceptions, so `except Exception` lets them by."""

from dataclasses import dataclass
from datetime import datetime

from turns.models import Wait


class Interrupt(BaseException):
    pass


@dataclass(eq=False)
class Paused(Interrupt):
    """Release the turn until something happens, or at the latest `until`."""

    waiting_for: Wait
    until: datetime | None = None
    code: str = ""
    error: str = ""
    source: str = ""
    """The tool or provider that the code is about. By default, the agent."""
    held_by: str = ""

    @classmethod
    def for_operator(cls, code: str, error: str, source: str = "") -> "Paused":
        return cls(Wait.OPERATOR, code=code, error=error, source=source)


class Yielded(Interrupt):
    """Hand the turn back, still due: the worker is stopping, or others have waited long enough."""


class Cancelled(Interrupt):
    pass


@dataclass(eq=False)
class Failed(Interrupt):
    code: str
    error: str
    ordinal: int | None = None
    """The item whose failure this is. A retry reopens it."""


class LeaseLost(Interrupt):
    """The turn is no longer this worker's. It must change nothing more."""


class Overran(Interrupt):
    """A call is still running after its timeout. The process must end, to stop it."""
