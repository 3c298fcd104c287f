"""A playbook's handle on its turn. Each call is one step, answered from the journal on replay."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.text import shorten, visible
from tools.declaration.tool import AnyTool, Tool
from turns.engine.interrupts import Interrupt, Paused
from turns.engine.steps import Steps
from turns.models import AgentPlanItem, ItemStatus
from turns.planners.playbook.errors import Rejected, StepFailed


@dataclass(frozen=True)
class Step:
    """A call as it really went, after any edit by a reviewer."""

    tool: str
    arguments: dict[str, Any]
    status: str
    idempotency_key: str


class Run:
    def __init__(self, steps: Steps) -> None:
        self.session = steps.turn.session.key
        self.turn_id = str(steps.turn.pk)
        self.message = steps.turn.message
        self._steps = steps
        self._taken = 0
        self._last: Step | None = None
        self._interrupt: BaseException | None = None

    @property
    def last(self) -> Step:
        if self._last is None:
            raise LookupError("run.last needs an earlier run.call.")
        return self._last

    def call(self, tool: AnyTool, /, **arguments: Any) -> Any:
        """Run a tool once, after its approval if it needs one. Return its result as JSON types."""
        if not isinstance(tool, Tool):
            raise TypeError(f"run.call takes a function declared with @tool, not {tool!r}.")
        with self._engine():
            item = self._step(tool.name, _proposal(arguments))
            self._steps.settle([item])
            result = item.whole_result
        self._last = Step(item.tool, item.arguments or {}, item.status, item.idempotency_key)
        if item.status == ItemStatus.COMMITTED:
            return result
        error = Rejected if item.status == ItemStatus.REJECTED else StepFailed
        raise error(item.error, code=item.error_code, ordinal=item.ordinal)

    def _finish(self) -> None:
        """The playbook has returned or raised. That counts only if it replayed every step."""
        if self._interrupt:
            raise self._interrupt
        if self._taken < len(self._steps.items):
            raise _changed(self._steps.items[self._taken], "ends before it")

    @contextmanager
    def _engine(self) -> Iterator[None]:
        """After one interrupt every call raises again, so `finally` blocks cause no effect."""
        if self._interrupt:
            raise Interrupt
        try:
            self._steps.journal.heartbeat()
            yield
        except BaseException as interrupt:
            # Even a database error must not reach the playbook's own `except` clauses.
            self._interrupt = interrupt
            raise Interrupt from None

    def _step(self, tool: str, proposed_text: str) -> AgentPlanItem:
        self._taken += 1
        if self._taken > len(self._steps.items):
            self._steps.check()
            return self._steps.journal.write(lambda: self._steps.add_call(tool, proposed_text))
        item = self._steps.items[self._taken - 1]
        if (item.tool, item.proposed_text) != (tool, proposed_text):
            raise _changed(item, f"asks for {_call_in_words(tool, proposed_text)}")
        return item


def _proposal(arguments: dict[str, Any]) -> str:
    """The same text for the same call on every replay, even for one that the gate will refuse."""
    try:
        text = canonical.dumps(arguments)
    except Invalid as error:
        # Not an object, so the gate refuses it, and can quote the cause.
        return json.dumps(visible(str(error)))
    return text[: limits().arguments_bytes + 1]


def _changed(item: AgentPlanItem, instead: str) -> Paused:
    return Paused.for_operator(
        "playbook_changed",
        f"Step {item.ordinal} was recorded as {_call_in_words(item.tool, item.proposed_text)}, "
        f"but the playbook now {instead}. Restore the code and retry, or cancel the turn.",
    )


def _call_in_words(tool: str, proposed_text: str) -> str:
    return f"{tool} {visible(shorten(proposed_text, 500))}"
