"""What the methods of `run` raise. A playbook may catch these. Uncaught, they fail the turn."""


class StepError(Exception):
    def __init__(self, reason: str = "", *, code: str = "", ordinal: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.code, self.ordinal = reason, code, ordinal


class Rejected(StepError):
    """A person said no, or nobody said yes in time. The call did not run."""


class StepFailed(StepError):
    """The call was invalid, or its tool refused or failed. It changed nothing."""


class TimedOut(StepFailed):
    """No answer or signal came in time."""
