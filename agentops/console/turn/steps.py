"""A turn's steps, each with its source, its attempts and its time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agentops.console.turn.figures import in_phases
from agentops.console.turn.folds import Fold, folds
from agentops.console.turn.timeline import Line
from approvals.models import User
from turns.models import AgentPlanItem, Event, ItemStatus, Question
from turns.models.item import WAITS
from turns.reports.card import WorkCard
from turns.reports.phases import Phase, Span
from turns.reports.sources import CardStep, announces_a_plan
from turns.reports.step_times import step_times

SETBACKS = (Event.TOOL_FAILED, Event.MODEL_FAILED, Event.DOUBT_RESOLVED)
STEPS_IN_A_FOLD = 25


@dataclass(frozen=True)
class Step:
    item: AgentPlanItem
    told: CardStep
    seconds: dict[Phase, float]
    setbacks: list[Line]
    question: Question | None
    sees_question: bool

    @cached_property
    def times(self) -> str:
        return in_phases(self.seconds)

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

    @property
    def is_plan(self) -> bool:
        return announces_a_plan(self.item)

    @property
    def shows_attempts(self) -> bool:
        """One attempt that failed for good is told by the step's error."""
        return len(self.setbacks) > (self.item.status != ItemStatus.COMMITTED)


def steps_of(
    card: WorkCard,
    items: Sequence[AgentPlanItem],
    lines: Sequence[Line],
    spans: Sequence[Span],
    user: User,
) -> list[Step]:
    asked = Question.objects.filter(item__turn=card.turn)
    questions = {each.item_id: each for each in asked.select_related("assignee", "item")}
    visible = set(asked.visible_to(user).values_list("item", flat=True))
    setbacks = defaultdict(list)
    for line in lines:
        if line.item and line.event.type in SETBACKS:
            setbacks[line.item.ordinal].append(line)
    unsettled = {item.ordinal for item in items if not item.is_settled}
    times = step_times([line.event for line in lines], spans, unsettled=unsettled)
    return [
        Step(
            item,
            told,
            times.get(item.ordinal, {}),
            setbacks[item.ordinal],
            questions.get(item.pk),
            item.pk in visible,
        )
        for item, told in zip(items, card.steps, strict=True)
    ]


def folded(steps: Sequence[Step]) -> list[Fold[Step]]:
    return folds(
        steps,
        size=STEPS_IN_A_FOLD,
        number=lambda step: step.item.ordinal,
        is_failure=lambda step: step.item.status in (ItemStatus.FAILED, ItemStatus.IN_DOUBT),
    )
