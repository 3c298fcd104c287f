"""All that a toolkit imports."""

from pydantic import SecretStr

from tools.declaration.context import ToolContext
from tools.declaration.errors import Retryable, ToolError
from tools.declaration.retry import Retry
from tools.declaration.tool import tool
from turns.planners.playbook.declaration import playbook
from turns.planners.playbook.errors import Rejected, StepFailed, TimedOut
from turns.planners.playbook.run import Run

__all__ = [
    "Rejected",
    "Retry",
    "Retryable",
    "Run",
    "SecretStr",
    "StepFailed",
    "TimedOut",
    "ToolContext",
    "ToolError",
    "playbook",
    "tool",
]
