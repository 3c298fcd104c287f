"""How an attempt's beginning and end go into the rows. The caller has locked the turn."""

from datetime import datetime
from typing import Any

from approvals.models import ApprovalRequest, Cause
from tools.base import clock
from tools.base.states import IllegalMove
from tools.declaration.registry import loaded_tools
from tools.declaration.retry import DEFAULT_RETRY, Retry, asked_seconds
from turns.engine.events import digest, record
from turns.engine.requests import drop, pending_request
from turns.engine.tuned import ahead
from turns.models import AgentPlanItem, AgentTurn, Event, ItemKind, ItemStatus, UnknownAttempt
from turns.models.item import MODEL_CALLS

MOST_LOST_WORKERS = 5
MOST_LOST_WORKERS_OF_A_MODEL_CALL = 25
"""It shares its process, so it may be lost again and again by another turn's fault."""
RESEND_REFUSED = "resend_refused"

STARTED = {ItemKind.TOOL: Event.TOOL_STARTED} | dict.fromkeys(MODEL_CALLS, Event.MODEL_STARTED)
FAILED = {ItemKind.TOOL: Event.TOOL_FAILED} | dict.fromkeys(MODEL_CALLS, Event.MODEL_FAILED)
COMPLETED = {ItemKind.TOOL: Event.TOOL_COMPLETED} | dict.fromkeys(
    MODEL_CALLS, Event.MODEL_COMPLETED
)


def begin(turn: AgentTurn, item: AgentPlanItem, *, timeout: float, **data: Any) -> None:
    """The intent. Once this is committed, a crash leaves a trace of the attempt."""
    item.move_to(ItemStatus.RUNNING)
    item.attempts += 1
    item.started_at, item.timeout_at = clock.now(), clock.after(timeout)
    turn.held_by = ""
    item.stale_requests = turn.lost_workers = 0
    ahead.save(item)
    record(turn, STARTED[ItemKind(item.kind)], item=item, attempt=item.attempts, **data)


def commit(turn: AgentTurn, item: AgentPlanItem, *, code: str = "", warning: str = "") -> None:
    """The item's result is set. `code` and `warning` flag one that we could not keep whole."""
    item.move_to(ItemStatus.COMMITTED, code=code, error=warning)
    ahead.save(item)
    record(
        turn,
        COMPLETED[ItemKind(item.kind)],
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
    is_outage: bool = False,
    at_once: bool = False,
) -> None:
    """Nothing happened, and another attempt may work. In an outage the circuit sets the pace."""
    item.failures += not is_outage
    if item.failures >= policy.attempts and not is_outage:
        tried = max(item.attempts, item.failures)
        fail(turn, item, code, f"{error} (Gave up after attempt {tried}.)", ends_turn=True)
        return
    delay = asked_seconds(retry_after) if is_outage else policy.delay(item.failures, retry_after)
    _back_off(turn, item, code, error, 0 if at_once else delay)


def recheck_later(
    turn: AgentTurn,
    item: AgentPlanItem,
    request: ApprovalRequest,
    code: str,
    error: str,
    *,
    retry_after: object = None,
) -> None:
    """The item waits for a person, so this was no attempt. The request's expiry bounds these."""
    earlier = turn.events.filter(type=Event.TOOL_FAILED, at__gte=request.created_at).count()
    # Not the tool's own policy, which may have no pause between the few tries that it allows.
    _back_off(turn, item, code, error, DEFAULT_RETRY.delay(earlier + 1, retry_after))


def _back_off(turn: AgentTurn, item: AgentPlanItem, code: str, error: str, seconds: float) -> None:
    retry_at = clock.after(seconds)
    _record_failure(turn, item, code, error, retry_at=retry_at.isoformat())
    waiting = ItemStatus.PROPOSED if pending_request(item) else ItemStatus.PLANNED
    item.move_to(waiting, code=code, error=error)
    item.retry_at = retry_at
    item.save()


def doubt(
    turn: AgentTurn,
    item: AgentPlanItem,
    code: str,
    error: str,
    *,
    has_ended: bool,
    look_at: datetime | None = None,
) -> None:
    """A write may or may not have happened. The engine looks for evidence, by default at once."""
    if not (item.grant_id and item.started_at and item.timeout_at):
        raise IllegalMove("Only a write that has begun can be in doubt.")
    UnknownAttempt.objects.create(
        item=item,
        number=item.attempts,
        grant_id=item.grant_id,
        worker=turn.lease_owner,
        error=error,
        started_at=item.started_at,
        timeout_at=item.timeout_at,
        ended_at=clock.now() if has_ended else None,
    )
    item.doubted_since = item.doubted_since or item.started_at
    keep_doubt(turn, item, code, error, look_at=look_at or clock.now())
    record(turn, Event.TOOL_IN_DOUBT, item=item, code=code)


def keep_doubt(
    turn: AgentTurn, item: AgentPlanItem, code: str, error: str, *, look_at: datetime
) -> None:
    """Whatever this attempt did, it did not tell us what became of an earlier one."""
    _record_failure(turn, item, code, error)
    item.move_to(ItemStatus.IN_DOUBT, code=code, error=error)
    item.retry_at = look_at
    item.save()


def policy_of(item: AgentPlanItem) -> Retry:
    tool = loaded_tools.get(item.tool)
    return tool.retry if tool else DEFAULT_RETRY


def is_exhausted(item: AgentPlanItem) -> bool:
    return item.failures >= policy_of(item).attempts or item.lost_workers > MOST_LOST_WORKERS


def lose(turn: AgentTurn, item: AgentPlanItem, *, has_ended: bool) -> None:
    """The item is marked as running, and the worker that ran it no longer has the turn."""
    code, error = "worker_lost", "The worker stopped before it recorded a result."
    item.lost_workers += 1
    most = MOST_LOST_WORKERS_OF_A_MODEL_CALL if item.kind in MODEL_CALLS else MOST_LOST_WORKERS
    if item.writes:
        doubt(turn, item, code, error, has_ended=has_ended)
    elif item.lost_workers > most:
        error = f"This step lost its worker {item.lost_workers} times. It may be what kills them."
        fail(turn, item, code, error, ends_turn=True)
    else:
        _record_failure(turn, item, code, error)
        item.move_to(ItemStatus.PLANNED, code=code, error=error)
        item.save()


def interrupt(turn: AgentTurn, item: AgentPlanItem) -> None:
    """A cancel stopped a call that changes nothing outside."""
    item.move_to(ItemStatus.CANCELLED, code="cancelled", error="The turn was cancelled.")
    item.save()
    record(turn, Event.ITEM_CANCELLED, item=item, code="cancelled", attempt=item.attempts)


def pass_over(turn: AgentTurn, item: AgentPlanItem) -> None:
    if not item.is_settled:
        item.move_to(ItemStatus.CANCELLED, code="not_needed", error="It is no longer needed.")
        item.save()
        record(turn, Event.ITEM_CANCELLED, item=item, code="not_needed")


def _record_failure(
    turn: AgentTurn, item: AgentPlanItem, code: str, error: str, retry_at: str | None = None
) -> None:
    turn.lost_workers = 0  # This item's own counts bound it from here.
    attempt = item.attempts if item.status == ItemStatus.RUNNING else None
    event = FAILED[ItemKind(item.kind)]
    record(turn, event, item=item, note=error, code=code, attempt=attempt, retry_at=retry_at)
