"""What a tool raises to say that nothing happened. Any other exception leaves a write in doubt."""


class ToolError(Exception):
    """The call was refused and changed nothing. The planner is told why."""


class Retryable(Exception):
    """Nothing happened, and the same call may work later.

    `retry_after` is in seconds, or is a Retry-After header as it came.
    """

    def __init__(self, message: str = "", *, retry_after: float | str | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
