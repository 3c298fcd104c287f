"""Where a turn's time went. Its events cut it into spans, each of one phase."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from turns.models import AgentEvent, Event, Wait


class Phase(TextChoices):
    QUEUE = "queue", _("Queue")
    MODEL = "model", _("Model")
    TOOL = "tool", _("Tool")
    HUMAN = "human", _("Human")
    WAITING = "waiting", _("Timers and retries")
    ENGINE = "engine", _("Between steps")


FOR_A_PERSON = {Wait.APPROVAL, Wait.ANSWER, Wait.OPERATOR, Wait.PAUSE}
PAUSED = {Phase.HUMAN, Phase.WAITING}
BEGINS: dict[str, Phase | None] = {
    **dict.fromkeys(
        [Event.TURN_SUBMITTED, Event.TURN_DUE, Event.TURN_RETRIED, Event.WORKER_LOST], Phase.QUEUE
    ),
    **dict.fromkeys([Event.TURN_STARTED, Event.TURN_RESUMED], Phase.ENGINE),
    Event.MODEL_STARTED: Phase.MODEL,
    Event.TOOL_STARTED: Phase.TOOL,
    **dict.fromkeys([Event.TURN_COMPLETED, Event.TURN_FAILED, Event.TURN_CANCELLED]),
}
ENDS_A_CALL = {
    Event.MODEL_COMPLETED,
    Event.MODEL_FAILED,
    Event.TOOL_COMPLETED,
    Event.TOOL_FAILED,
    Event.WAIT_STARTED,
}
WAKES = {
    Event.APPROVAL_REJECTED,
    Event.APPROVAL_EDITED,
    Event.QUESTION_ANSWERED,
    Event.DOUBT_RESOLVED,
    Event.LIMITS_RAISED,
}


@dataclass(frozen=True)
class Span:
    phase: Phase
    start: datetime
    end: datetime
    seq: int
    """Of the event that began it."""

    @property
    def seconds(self) -> float:
        return max(0, (self.end - self.start).total_seconds())  # Two machines' clocks may differ.


def spans(events: Iterable[AgentEvent], *, now: datetime) -> Iterator[Span]:
    """In order, and without a gap, except between a failure and its retry."""
    phase: Phase | None = None
    start, seq = now, 0
    for event in events:
        if (following := _after(event, phase)) != phase:
            if phase:
                yield Span(phase, start, event.at, seq)
            phase, start, seq = following, event.at, event.seq
    if phase:
        yield Span(phase, start, now, seq)


def time_split(events: Iterable[AgentEvent], *, now: datetime) -> dict[Phase, float]:
    """Seconds in each phase. An unfinished turn counts until `now`."""
    totals = dict.fromkeys(Phase, 0.0)
    for span in spans(events, now=now):
        totals[span.phase] += span.seconds
    return totals


def _after(event: AgentEvent, phase: Phase | None) -> Phase | None:
    if event.type in BEGINS:
        return BEGINS[event.type]
    if event.type == Event.TURN_PAUSED:
        return Phase.HUMAN if event.data["waiting_for"] in FOR_A_PERSON else Phase.WAITING
    if phase in (Phase.MODEL, Phase.TOOL) and event.type in ENDS_A_CALL:
        return Phase.ENGINE
    if phase in PAUSED and (event.type in WAKES or event.data.get("granted")):
        return Phase.QUEUE
    if phase == Phase.WAITING and event.type == Event.SIGNAL_RECEIVED:
        return Phase.QUEUE
    return phase
