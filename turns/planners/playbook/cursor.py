"""A playbook's place in its journal, and the check that its code still asks for the same steps."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from turns.engine.interrupts import Interrupt
from turns.engine.steps import Steps
from turns.models import AgentPlanItem
from turns.planners.playbook.changes import CodeChange

PATCH, PLAN = "run.patched", "run.plan"


class Cursor:
    def __init__(self, steps: Steps) -> None:
        self._steps, self._items = steps, steps.items
        self._taken = 0
        self._interrupt: BaseException | None = None
        self._is_inside = False
        self._depth = len(connection.atomic_blocks)  # Only a test has any.

    @property
    def ordinal(self) -> int:
        """Of the step that was taken last."""
        return self._taken

    @contextmanager
    def engine(self) -> Iterator[None]:
        """After one interrupt every call raises again, so `finally` blocks cause no effect."""
        if self._is_inside:
            raise RuntimeError("Use `run` only from the playbook, not from a step or a thread.")
        if self._interrupt:
            raise Interrupt
        if len(connection.atomic_blocks) > self._depth:
            # Its rollback would erase intents, also of the turns that share this connection.
            raise RuntimeError("Use `run` outside `transaction.atomic`. Each step commits itself.")
        self._is_inside = True
        try:
            self._steps.keep_leases()
            yield
        except BaseException as interrupt:
            # Even a database error must not reach the playbook's own `except` clauses.
            self._interrupt = interrupt
            raise Interrupt from None
        finally:
            self._is_inside = False

    def take(self, name: str, proposed_text: str) -> AgentPlanItem | None:
        """The record of this step, or None if it is new. The caller must then add it."""
        self._taken += len(self._markers_ahead()) + 1
        if self._taken > len(self._items):
            self._steps.check()
            return None
        item = self._items[self._taken - 1]
        if (item.tool, item.proposed_text) != (name, proposed_text):
            raise CodeChange(item, name, proposed_text).as_pause()
        return item

    def recorded_marker(self, name: str, proposed_text: str) -> bool | None:
        """Whether the turn left this patch or plan when it first came by. None if that is now."""
        ahead = self._markers_ahead()
        left = (each for each in ahead if not each.belongs_to_a_model)
        if any((each.tool, each.proposed_text) == (name, proposed_text) for each in left):
            return True
        return False if self._taken + len(ahead) < len(self._items) else None

    def finish(self) -> None:
        """The playbook has returned or raised. That counts only if it replayed every step."""
        if self._interrupt:
            raise self._interrupt
        if left := self._items[self._taken + len(self._markers_ahead()) :]:
            raise CodeChange(left[0]).as_pause()

    def _markers_ahead(self) -> list[AgentPlanItem]:
        """These are passed over, so that code can drop a patch, or add and reword a plan.

        So are the steps that a model took for an earlier `run.prompt`.
        """
        end = self._taken
        while end < len(self._items) and _is_passed_over(self._items[end]):
            end += 1
        return self._items[self._taken : end]


def _is_passed_over(item: AgentPlanItem) -> bool:
    return item.belongs_to_a_model or item.tool in (PATCH, PLAN)
