from dataclasses import dataclass

from turns.models import Wait


@dataclass(frozen=True)
class Hold:
    waiting_for: Wait
    name: str
    """What the turn queues for: `pause:ID`, or a service's name."""
    source: str
    reason: str
