from tools.declaration.errors import Retryable, ToolError


class WorkspaceError(ToolError):
    """The operation was refused, and changed nothing."""


class Missing(WorkspaceError):
    """There is no such file or folder."""


class Denied(WorkspaceError):
    """The path leaves the root, or is under a denied prefix."""


class Unreachable(Retryable):
    """The sandbox was not reached, so nothing happened."""


class Vanished(Exception):
    """The sandbox took the operation and never answered. Nobody knows what it did."""
