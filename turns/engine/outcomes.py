"""How an attempt's beginning and end go into the rows. The caller has locked the turn."""

from typing import Any

from approvals.models import Cause
from tools.base import clock
from tools.declaration.retry import Retry
from turns.engine.events import digest, record
from turns.engine.requests import drop, pending_request
from turns.models import AgentPlanItem, AgentTurn, Event, ItemKind, ItemStatus

MOST_LOST_WORKERS = 5

STARTED: dict[str, Event] = {ItemKind.MODEL: Event.MODEL_STARTED, ItemKind.TOOL: Event.TOOL_STARTED}
FAILED: dict[str, Event] = {ItemKind.MODEL: Event.MODEL_FAILED, ItemKind.TOOL: Event.TOOL_FAILED}
COMPLETED: dict[str, Event] = {
    ItemKind.MODEL: Event.MODEL_COMPLETED,
    ItemKind.TOOL: Event.TOOL_COMPLETED,
}


def begin(turn: AgentTurn, item: AgentPlanItem, **data: Any) -> None:
    """The intent. Once this is committed, a crash leaves a trace of the attempt."""
    item.move_to(ItemStatus.RUNNING)
    item.attempts += 1
    item.started_at = clock.now()
    item.stale_requests = turn.lost_workers = 0
    item.save()
    record(turn, STARTED[item.kind], item=item, attempt=item.attempts, **data)


def commit(turn: AgentTurn, item: AgentPlanItem, *, code: str = "", warning: str = "") -> None:
    """The item's result is set. `code` and `warning` flag one that we could not keep whole."""
    item.move_to(ItemStatus.COMMITTED, code=code, error=warning)
    item.save()
    record(
        turn,
        COMPLETED[item.kind],
        item=item,
        note=warning,
        attempt=item.attempts,
        code=code or None,
        result_digest=item.artifact.digest if item.artifact else digest(turn, item.result_text),
    )


def fail(
    turn: AgentTurn, item: AgentPlanItem, code: str, error: str, *, ends_turn: bool = False
) -> None:
    """Nothing happened, and we will not try again by ourselves."""
    _record_failure(turn, item, code, error)
    if pending_request(item):
        drop(turn, item, Cause.NOT_NEEDED)
    item.move_to(ItemStatus.FAILED, code=code, error=error)
    item.ends_turn = ends_turn
    item.save()


def retry_later(
    turn: AgentTurn,
    item: AgentPlanItem,
    code: str,
    error: str,
    *,
    policy: Retry,
    retry_after: object = None,
) -> None:
    """Nothing happened, and another attempt may work."""
    item.failures += 1
    if item.failures >= policy.attempts:
        fail(turn, item, code, f"{error} (Gave up after attempt {item.failures}.)", ends_turn=True)
        return
    retry_at = clock.after(policy.delay(item.failures, retry_after))
    _record_failure(turn, item, code, error, retry_at=retry_at.isoformat())
    waiting = ItemStatus.PROPOSED if pending_request(item) else ItemStatus.PLANNED
    item.move_to(waiting, code=code, error=error)
    item.retry_at = retry_at
    item.save()


def doubt(turn: AgentTurn, item: AgentPlanItem, code: str, error: str) -> None:
    """A write may or may not have happened."""
    _record_failure(turn, item, code, error)
    item.move_to(ItemStatus.IN_DOUBT, code=code, error=error)
    item.save()
    record(turn, Event.TOOL_IN_DOUBT, item=item, code=code)


def lose(turn: AgentTurn, item: AgentPlanItem) -> None:
    """The item is marked as running, and the worker that ran it is gone."""
    code, error = "worker_lost", "The worker stopped before it recorded a result."
    item.lost_workers += 1
    if item.writes:
        doubt(turn, item, code, error)
    elif item.lost_workers > MOST_LOST_WORKERS:
        error = f"This step lost its worker {item.lost_workers} times. It may be what kills them."
        fail(turn, item, code, error, ends_turn=True)
    else:
        _record_failure(turn, item, code, error)
        item.move_to(ItemStatus.PLANNED, code=code, error=error)
        item.save()


def _record_failure(
    turn: AgentTurn, item: AgentPlanItem, code: str, error: str, retry_at: str | None = None
) -> None:
    attempt = item.attempts if item.status == ItemStatus.RUNNING else None
    event = FAILED[item.kind]
    record(turn, event, item=item, note=error, code=code, attempt=attempt, retry_at=retry_at)
