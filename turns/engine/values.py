"""A value that would differ on replay, recorded once. The caller has locked the turn."""

from turns.engine.events import digest, record
from turns.engine.results import Result, keep
from turns.models import AgentPlanItem, AgentTurn, Event, ItemStatus


def record_value(turn: AgentTurn, item: AgentPlanItem, result: Result) -> None:
    if item.status != ItemStatus.PLANNED:  # A cancel came while it was computed.
        return
    turn.lost_workers = 0
    if result.problem:
        item.move_to(ItemStatus.FAILED, code=result.code, error=result.problem)
        record(turn, Event.VALUE_FAILED, item=item, note=result.problem, code=result.code)
    else:
        keep(turn, item, result)
        item.move_to(ItemStatus.COMMITTED)
        record(turn, Event.VALUE_RECORDED, item=item, result_digest=digest(turn, result.text))
    item.save()
