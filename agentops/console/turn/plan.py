"""A turn's steps, each with what its row and the turn's state say about it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agentops.console.turn.timeline import Line
from approvals.models import User
from turns.models import AgentPlanItem, AgentTurn, Event, ItemStatus, Question
from turns.models.item import WAITS

SETBACKS = (Event.TOOL_FAILED, Event.MODEL_FAILED, Event.DOUBT_RESOLVED)


@dataclass(frozen=True)
class Step:
    item: AgentPlanItem
    setbacks: list[Line]
    question: Question | None
    sees_question: bool

    @property
    def is_waiting(self) -> bool:
        return self.item.kind in WAITS and self.item.status == ItemStatus.PLANNED

    @property
    def is_flagged(self) -> bool:
        return self.item.status == ItemStatus.COMMITTED and bool(self.item.error)

    @property
    def is_effect(self) -> bool:
        """It changed something outside, or may have."""
        begun = (ItemStatus.COMMITTED, ItemStatus.IN_DOUBT, ItemStatus.RUNNING)
        return self.item.writes and self.item.status in begun


def plan(
    turn: AgentTurn, items: Sequence[AgentPlanItem], lines: Sequence[Line], user: User
) -> list[Step]:
    asked = Question.objects.filter(item__turn=turn)
    questions = {each.item_id: each for each in asked.select_related("assignee", "item")}
    visible = set(asked.visible_to(user).values_list("item", flat=True))
    setbacks = defaultdict(list)
    for line in lines:
        if line.event.type in SETBACKS:
            setbacks[line.event.data["ordinal"]].append(line)
    return [
        Step(item, setbacks[item.ordinal], questions.get(item.pk), item.pk in visible)
        for item in items
    ]
