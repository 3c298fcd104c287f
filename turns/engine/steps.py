"""What a planner can do: propose calls, and have them settled."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tools.base import clock
from tools.base.limits import limits
from tools.base.text import shorten, storable
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Ending, Runner
from turns.engine.attempts import Attempt
from turns.engine.events import digest, record
from turns.engine.gate import MOST_STALE_REQUESTS, Gate, needs_approval
from turns.engine.interrupts import Cancelled, Failed, Overran, Paused, Yielded
from turns.engine.journal import Journal
from turns.engine.requests import expire, pending_request
from turns.models import AgentPlanItem, Event, ItemKind, ItemStatus, Wait
from turns.models.item import UNSTARTED


class Steps:
    def __init__(self, journal: Journal, runner: Runner, should_yield: Callable[[], bool]) -> None:
        self.journal, self.turn, self.items = journal, journal.turn, journal.items
        self._runner, self._should_yield = runner, should_yield
        self._gate = Gate(journal, self.run)

    def add_call(self, tool: str, proposed_text: str, *, by: int | None = None) -> AgentPlanItem:
        """Record a call as it was proposed, valid or not. Call it inside `journal.write`."""
        known = loaded_tools.get(tool)
        item = self.journal.add(
            kind=ItemKind.TOOL,
            tool=shorten(storable(tool), 64),
            mode=known.mode if known else "",
            proposed_text=proposed_text,
            proposed_by=by,
        )
        proposal = digest(self.turn, f"{item.tool}\n{proposed_text}")
        record(self.turn, Event.TOOL_PROPOSED, item=item, proposal_digest=proposal)
        return item

    def settle(self, calls: Sequence[AgentPlanItem]) -> None:
        """Return once every call has its outcome. Until then, pause the turn."""
        self.check(calls)
        just_asked = self._ask_together(calls) if len(calls) > 1 else []
        is_write_blocked = False
        for call in calls:
            if call.request and call.request.is_overdue:
                self.journal.write(partial(expire, self.turn, call))
            is_write = needs_approval(call)
            if (
                self.is_ready(call)
                and call not in just_asked
                and not (is_write and is_write_blocked)
            ):
                self._advance(call)
                self.check(calls)
            # Writes run in the proposed order. Reads do not wait for them.
            is_write_blocked |= is_write and not call.is_settled
        self.pause_unless_settled(calls)

    def check(self, items: Sequence[AgentPlanItem] = ()) -> None:
        """Raise whatever now keeps the planner from going on."""
        if self._runner.is_stuck:
            raise Overran
        if self.turn.cancel_requested_at:
            raise Cancelled
        for item in items:
            if item.ends_turn:
                raise Failed(item.error_code, f"{item}: {item.error}", item.ordinal)

    def check_before_attempt(self, item: AgentPlanItem) -> None:
        self.check()
        if item.ordinal > (most := limits().steps):
            raise Failed(
                "step_limit", f"The turn reached its limit of {most} steps (limits.steps)."
            )
        if self._should_yield():
            raise Yielded

    @staticmethod
    def is_ready(item: AgentPlanItem) -> bool:
        is_backing_off = item.retry_at is not None and item.retry_at > clock.now()
        return item.status in UNSTARTED and not is_backing_off and not _needs_operator(item)

    def pause_unless_settled(self, items: Sequence[AgentPlanItem]) -> None:
        self.check(items)
        unsettled = [item for item in items if not item.is_settled]
        if not unsettled:
            return
        expiries = [request.expires_at for request in map(pending_request, unsettled) if request]
        retries = [item.retry_at for item in unsettled if item.retry_at]
        until = min([*expiries, *retries], default=None)
        if stuck := next(filter(_needs_operator, unsettled), None):
            raise Paused(Wait.OPERATOR, min(expiries, default=None), *_for_operator(stuck))
        if until is None:  # Nothing to wait for: a person's decision overtook this pass.
            raise Yielded
        raise Paused(Wait.APPROVAL if expiries else Wait.RETRY, until)

    def run(
        self,
        call: Callable[[], Any],
        *,
        timeout: float,
        stop: threading.Event,
        tick: Callable[[], None] = lambda: None,
        interruptible: bool = False,
    ) -> Ending:
        """Make a call under the heartbeat. `stop` is set on a cancel, or if the lease is lost."""

        def beat() -> None:
            if self.journal.heartbeat():
                stop.set()
                if interruptible:
                    self._runner.interrupt()
            tick()

        return self._runner.run(call, timeout=timeout, stop=stop, tick=beat)

    def _ask_together(self, calls: Sequence[AgentPlanItem]) -> list[AgentPlanItem]:
        """Gate every new write before anything runs, so that reviewers see them side by side."""
        new = [each for each in calls if needs_approval(each) and each.status == ItemStatus.PLANNED]
        for call in filter(self.is_ready, new):
            self.check_before_attempt(call)
            self._gate.admit(call, may_start=False)
        return [call for call in new if pending_request(call)]

    def _advance(self, call: AgentPlanItem) -> None:
        self.check_before_attempt(call)
        if admission := self._gate.admit(call):
            Attempt(self.journal, call, admission).make(self.run)


def _needs_operator(item: AgentPlanItem) -> bool:
    return item.status == ItemStatus.IN_DOUBT or item.stale_requests >= MOST_STALE_REQUESTS


def _for_operator(item: AgentPlanItem) -> tuple[str, str]:
    if item.status == ItemStatus.IN_DOUBT:
        return "outcome_unknown", f"It is not known whether this happened: {item}. {item.error}"
    return item.error_code, f"{item}: {item.error}"
