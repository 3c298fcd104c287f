"""Real parts for tests: a scripted model server, a movable clock, faults and processes.

Production imports this package, so only `fixtures` may import pytest.
"""

from agentops.testing.clock import MovableClock
from agentops.testing.faults import Faults, Point
from agentops.testing.model import ScriptedModel
from agentops.testing.replies import Failure, Reply, call, text, thinking
from agentops.testing.stack import Stack, wait_until

__all__ = [
    "Failure",
    "Faults",
    "MovableClock",
    "Point",
    "Reply",
    "ScriptedModel",
    "Stack",
    "call",
    "text",
    "thinking",
    "wait_until",
]
