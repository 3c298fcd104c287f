"""One attempt of a tool that the gate has admitted: run it, and record how it ended."""

import inspect
import json
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from tools.base.text import describe, message_of
from tools.declaration.errors import Retryable, ToolError
from tools.declaration.runner import Ending
from turns.engine import outcomes
from turns.engine.events import record
from turns.engine.facts import context_for
from turns.engine.gate import Admission
from turns.engine.interrupts import LeaseLost
from turns.engine.journal import Journal
from turns.engine.results import Result, keep, to_result
from turns.models import AgentPlanItem, Event

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 1.0


class Attempt:
    def __init__(self, journal: Journal, item: AgentPlanItem, admission: Admission) -> None:
        self.journal, self.turn, self.item = journal, journal.turn, item
        self.tool, self.action = admission.tool, admission.action
        self.context = context_for(self.turn, item, attempt=item.attempts)
        self.context.facts = json.loads(self.action.facts_text)
        self._recorded_progress: object = None
        self._began = self._next_progress = time.monotonic()

    def make(self, run: Callable[..., Ending]) -> None:
        ending = run(self._call, timeout=self.tool.timeout, stop=self.context.stop, tick=self._tick)
        if ending.error and not isinstance(ending.error, ToolError | Retryable):
            logger.warning(
                "%s raised in turn %s", self.tool.name, self.turn.pk, exc_info=ending.error
            )
        self.journal.write(lambda: self._conclude(ending))

    def _call(self) -> object:
        arguments = self.tool.parameters.parse(self.action.arguments_text)
        value = self.tool.callee.bind(self.context, arguments)()
        # Serialise on the runner's thread, where a huge result cannot starve the heartbeat.
        return _awaited_result(value) if inspect.isawaitable(value) else to_result(value)

    def _tick(self) -> None:
        now = time.monotonic()
        if self.context.latest_progress != self._recorded_progress and now >= self._next_progress:
            # Space the events out as the call goes on, so that hours of it add few.
            self._next_progress = now + max(PROGRESS_SECONDS, (now - self._began) / 20)
            with suppress(LeaseLost):  # The call runs on, and its end finds that out again.
                self._recorded_progress = self.journal.write(self._record_progress)

    def _record_progress(self) -> object:
        progress = self.context.latest_progress
        if progress and progress != self._recorded_progress:
            done, total = map(_number, progress)
            attempt = self.item.attempts
            record(
                self.turn,
                Event.TOOL_PROGRESS,
                item=self.item,
                attempt=attempt,
                done=done,
                total=total,
            )
        return progress

    def _conclude(self, ending: Ending) -> None:
        self._record_progress()
        error = ending.error
        if ending.returned:
            self._commit(ending.value)
        elif isinstance(error, ToolError):
            outcomes.fail(self.turn, self.item, "tool_error", message_of(error) or "Refused.")
        elif isinstance(error, Retryable):
            message = message_of(error) or "The service is unavailable."
            self._retry("retryable", message, getattr(error, "retry_after", None))
        else:
            self._conclude_unclean(error)

    def _conclude_unclean(self, error: BaseException | None) -> None:
        """The tool did not say what happened. For a write, that leaves the outcome unknown."""
        timeout = f"There was no answer within {self.tool.timeout:g} seconds."
        code, message = ("exception", describe(error)) if error else ("timeout", timeout)
        if self.item.writes:
            outcomes.doubt(self.turn, self.item, code, message)
        elif error:
            outcomes.fail(self.turn, self.item, code, message)
        else:
            self._retry(code, message)

    def _commit(self, result: Result) -> None:
        if result.problem and not self.item.writes:
            outcomes.fail(self.turn, self.item, result.code, result.problem)
        else:  # A write has happened, whatever it returned.
            keep(self.turn, self.item, result)
            outcomes.commit(self.turn, self.item, code=result.code, warning=result.problem)

    def _retry(self, code: str, message: str, retry_after: object = None) -> None:
        policy = self.tool.retry
        outcomes.retry_later(
            self.turn, self.item, code, message, policy=policy, retry_after=retry_after
        )


async def _awaited_result(awaitable: Awaitable[object]) -> Result:
    return to_result(await awaitable)


def _number(value: Any) -> int | float | None:
    """A progress figure that JSON can carry. A wrong one must not cost us the outcome."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    if isinstance(value, int):
        return int(value)  # A float would round it beyond 2**53.
    return int(number) if number.is_integer() else number
