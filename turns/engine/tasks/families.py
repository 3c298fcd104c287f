from collections.abc import Iterator
from uuid import UUID

from turns.engine.locks import lockable_turns
from turns.models import AgentTurn


def locked_with_tasks(turn_id: UUID) -> Iterator[AgentTurn]:
    """The turn, then its tasks. A level is read once its parents are locked, so none is missed."""
    turns = lockable_turns().select_related("session").order_by("created_at")
    level = [turns.get(pk=turn_id)]
    while level:
        yield from level
        level = list(turns.filter(parent__in=level))


def ids_with_tasks(turn_id: UUID) -> list[UUID]:
    ids, level = [turn_id], [turn_id]
    while level := list(AgentTurn.objects.filter(parent__in=level).values_list("pk", flat=True)):
        ids += level
    return ids
