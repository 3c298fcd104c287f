"""What a tool raises to say that nothing happened. Any other exception leaves a write in doubt."""


class ToolError(Exception):
    """The call was refused and changed nothing. The planner is told why."""


class Retryable(Exception):
    """Nothing happened, and the same call may work later, in `retry_after` seconds if known."""

    def __init__(self, message: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
