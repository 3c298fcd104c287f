"""A turn's steps, each with its source, its attempts and its time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agentops.console.turn.calls import Call
from agentops.console.turn.folds import Fold, folds
from agentops.presenting.turn.figures import in_phases
from agentops.presenting.turn.timeline import Line
from approvals.models import User
from tools.base import clock
from turns.engine.results import is_withheld
from turns.models import AgentPlanItem, Event, ItemStatus, Question
from turns.models.item import MAY_HAVE_ACTED, MODEL_CALLS, WAITS
from turns.providers.interface import CONTEXT_FULL
from turns.reports.card import WorkCard
from turns.reports.phases import Aside, Part, Span
from turns.reports.sources import CardStep, announces_a_plan
from turns.reports.step_times import step_times
from turns.reports.tree import Tree

SETBACKS = (Event.TOOL_FAILED, Event.MODEL_FAILED, Event.DOUBT_RESOLVED)
STEPS_IN_A_FOLD = 25


@dataclass(frozen=True)
class Step:
    item: AgentPlanItem
    told: CardStep
    seconds: dict[Part, float]
    setbacks: list[Line]
    question: Question | None
    sees_question: bool
    call: Call | None
    task: Tree | None

    @cached_property
    def times(self) -> str:
        if not (self.task and self.item.started_at):
            return in_phases(self.seconds)
        lasted = (self.item.ended_at or clock.now()) - self.item.started_at
        return in_phases({**self.seconds, Aside.TASKS: max(0, lasted.total_seconds())})

    @property
    def is_waiting(self) -> bool:
        return self.item.kind in WAITS and self.item.status == ItemStatus.PLANNED

    @property
    def is_flagged(self) -> bool:
        return self.item.status == ItemStatus.COMMITTED and bool(self.item.error)

    @property
    def made_room(self) -> bool:
        """The prompt was too long, which only led to a compaction."""
        return self.item.error_code == CONTEXT_FULL and not self.item.ends_turn

    @property
    def is_failure(self) -> bool:
        return self.item.status in (ItemStatus.FAILED, ItemStatus.IN_DOUBT) and not self.made_room

    @property
    def is_effect(self) -> bool:
        """It changed something outside, or may have."""
        return self.item.writes and self.item.status in MAY_HAVE_ACTED

    @property
    def is_withheld(self) -> bool:
        return is_withheld(self.item)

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
    tasks = {each.turn.pk: each for each in card.tree.children}
    setbacks, events = defaultdict(list), defaultdict(list)
    for line in lines:
        if line.item:
            events[line.item.ordinal].append(line.event)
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
            Call(item, events[item.ordinal]) if item.kind in MODEL_CALLS else None,
            tasks.get(item.pk),
        )
        for item, told in zip(items, card.steps, strict=True)
    ]


def folded(steps: Sequence[Step]) -> list[Fold[Step]]:
    return folds(
        steps,
        size=STEPS_IN_A_FOLD,
        number=lambda step: step.item.ordinal,
        is_failure=lambda step: step.is_failure,
    )
