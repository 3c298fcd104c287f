"""A long call ends by itself. Left to its tool's timeout, it would only be tried again."""

import time
from asyncio import CancelledError

from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError


class Deadline:
    def __init__(self, ctx: ToolContext, seconds: float) -> None:
        self._ctx, self._end = ctx, time.monotonic() + seconds

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self._end

    def stop_if_told(self) -> None:
        if self._ctx.cancelled:
            raise CancelledError

    def check(self) -> None:
        self.stop_if_told()
        if self.has_passed:
            raise ToolError("It took too long (documents.call_seconds). Ask for less at once.")
