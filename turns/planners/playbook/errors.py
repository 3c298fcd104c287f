"""What the methods of `run` raise. A playbook may catch these. Uncaught, they fail the turn."""

from typing import Any

from turns.engine.tasks.tending import TASK_CANCELLED, TASK_FAILED
from turns.engine.waits import TIMED_OUT
from turns.models import AgentPlanItem, ItemStatus
from turns.providers.interface import INVALID_OUTPUT


class StepError(Exception):
    def __init__(self, reason: str = "", *, code: str = "", ordinal: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.code, self.ordinal = reason, code, ordinal
        self.seen_through = ordinal
        """The last step that was made before the playbook knew of this failure."""


class Rejected(StepError):
    """A person said no, or nobody said yes in time. The call did not run."""


class StepFailed(StepError):
    """The call was invalid, or its tool refused or failed. It changed nothing."""


class TimedOut(StepFailed):
    """No answer or signal came in time."""


class InvalidOutput(StepFailed):
    """The model's answer did not follow the schema, even after it was told why."""


class TaskFailed(StepFailed):
    """A task ended without a result. Unlike a call, it may have changed things: see `reason`."""


class TaskCancelled(TaskFailed):
    """A person cancelled the task, and not its parent."""


ERRORS: dict[str, type[StepError]] = {
    TIMED_OUT: TimedOut,
    INVALID_OUTPUT: InvalidOutput,
    TASK_FAILED: TaskFailed,
    TASK_CANCELLED: TaskCancelled,
}


def error_of(item: AgentPlanItem) -> StepError:
    is_refused = item.status == ItemStatus.REJECTED
    error = Rejected if is_refused else ERRORS.get(item.error_code, StepFailed)
    return error(item.error, code=item.error_code, ordinal=item.ordinal)


def unless_failed(item: AgentPlanItem, result: Any) -> Any:
    if item.status != ItemStatus.COMMITTED:
        raise error_of(item)
    return result
