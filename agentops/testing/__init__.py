"""Real parts for tests: a scripted model server, a movable clock and a set of processes."""

from agentops.testing.clock import MovableClock
from agentops.testing.model import ScriptedModel
from agentops.testing.replies import Failure, Reply, call, text, thinking
from agentops.testing.stack import Stack, wait_until

__all__ = [
    "Failure",
    "MovableClock",
    "Reply",
    "ScriptedModel",
    "Stack",
    "call",
    "text",
    "thinking",
    "wait_until",
]
