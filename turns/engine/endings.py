"""Ending a turn. The caller has locked its session and then the turn."""

from collections.abc import Sequence

from approvals.models import User
from tools.base import clock
from tools.base.text import storable
from turns.engine.events import digest, record
from turns.engine.requests import drop_if_unused
from turns.engine.scheduling import leave_queue, wake
from turns.models import (
    AgentPlanItem,
    AgentTurn,
    Draft,
    Event,
    ItemKind,
    ItemStatus,
    Outcome,
    TurnStatus,
)
from turns.models.item import UNSTARTED

Items = Sequence[AgentPlanItem]

TURN_FAILED = "turn_failed"
"""The error code of an item that was cancelled by its turn's failure. A retry reopens it."""


def complete(turn: AgentTurn, items: Items, output: str) -> None:
    turn.output_text = storable(output)
    _end(turn, items, TurnStatus.COMPLETED)
    output_digest = digest(turn, turn.output_text)
    record(turn, Event.TURN_COMPLETED, outcome=turn.outcome, output_digest=output_digest)


def fail(turn: AgentTurn, items: Items, code: str, error: str, ordinal: int | None = None) -> None:
    turn.error_code, turn.error, turn.failed_ordinal = code, storable(error), ordinal
    turn.error_source = (items[ordinal - 1].service if ordinal else "") or agent_source(turn)
    _cancel_unstarted(turn, items, TURN_FAILED, "The turn failed before this ran.")
    _end(turn, items, TurnStatus.FAILED)
    record(turn, Event.TURN_FAILED, note=turn.error, code=code, outcome=turn.outcome)


def agent_source(turn: AgentTurn) -> str:
    return f"agent:{turn.version.agent.name}"


def request_cancel(turn: AgentTurn, *, actor: User, reason: str, code: str = "cancelled") -> None:
    """Stop all that has not started. A started step is left for the engine to record or look up."""
    turn.cancel_requested_at = clock.now()
    turn.error_code, turn.error, turn.error_source = code, reason, ""
    record(turn, Event.CANCEL_REQUESTED, actor=actor, note=reason, code=code)
    items = list(turn.items.select_related("request__grant"))
    if turn.status == TurnStatus.RUNNING or any(map(awaits_a_look, items)):
        _cancel_unstarted(turn, items)
        wake(turn)
    else:
        cancel(turn, items)


def awaits_a_look(item: AgentPlanItem) -> bool:
    return item.status == ItemStatus.IN_DOUBT and item.retry_at is not None


def cancel(turn: AgentTurn, items: Items) -> None:
    _cancel_unstarted(turn, items)
    _end(turn, items, TurnStatus.CANCELLED)
    record(turn, Event.TURN_CANCELLED, outcome=turn.outcome)


def _cancel_unstarted(
    turn: AgentTurn,
    items: Items,
    code: str = "cancelled",
    error: str = "The turn was cancelled before this ran.",
) -> None:
    for item in items:
        if item.status in UNSTARTED:
            drop_if_unused(turn, item)
            item.move_to(ItemStatus.CANCELLED, code=code, error=error)
            item.save()
            record(turn, Event.ITEM_CANCELLED, item=item, code=code)


def _end(turn: AgentTurn, items: Items, status: TurnStatus) -> None:
    turn.move_to(status)
    turn.outcome = outcome_of(turn, items)
    for item in filter(awaits_a_look, items):  # From here on it is an operator's.
        item.retry_at = None
        item.save(update_fields=["retry_at"])
    Draft.objects.filter(turn=turn).delete()
    leave_queue(turn)


def outcome_of(turn: AgentTurn, items: Items) -> Outcome:
    calls = [item for item in items if item.kind == ItemKind.TOOL]
    if any(call.status == ItemStatus.IN_DOUBT for call in calls):
        return Outcome.UNKNOWN
    missed = [call for call in calls if _was_missed(call, calls)]
    if turn.status == TurnStatus.COMPLETED and not missed:
        return Outcome.DONE
    if any(call.writes and call.status == ItemStatus.COMMITTED for call in calls):
        return Outcome.PARTLY_DONE
    refusals = {call.error_code for call in missed if call.status == ItemStatus.REJECTED}
    if refusals:
        return Outcome.EXPIRED if refusals == {"expired"} else Outcome.DECLINED
    return Outcome.NOT_DONE


def _was_missed(call: AgentPlanItem, calls: Items) -> bool:
    """A failed read or a malformed call does not count once the same tool has worked."""
    if call.status == ItemStatus.COMMITTED:
        return False
    if call.writes and call.error_code != "invalid_arguments":
        return True
    later = (each for each in calls if each.ordinal > call.ordinal and each.tool == call.tool)
    return all(each.status != ItemStatus.COMMITTED for each in later)
