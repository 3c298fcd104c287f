"""What has happened since the last look, read from the rows, whichever process wrote them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from uuid import UUID

from django.db.models import Q
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from agentops.terminal.inert import inert, one_line
from tools.base.database import snapshot
from turns.models import (
    AgentEvent,
    AgentPlanItem,
    AgentTurn,
    Draft,
    Event,
    ItemKind,
    ItemStatus,
    Wait,
)


class Tone(Enum):
    """A mark and a style, so that colour is never the only sign."""

    BEGUN = (">", "dim")
    GOOD = ("+", "green")
    BAD = ("!", "red")
    WAITING = ("?", "yellow")
    SAID = ("|", "dim")

    def __init__(self, mark: str, style: str) -> None:
        self.mark, self.style = mark, style


TONES: dict[str, Tone] = {
    **dict.fromkeys(
        [Event.MODEL_STARTED, Event.TOOL_STARTED, Event.TASK_STARTED, Event.TOOL_PROGRESS],
        Tone.BEGUN,
    ),
    **dict.fromkeys(
        [
            *(Event.TOOL_COMPLETED, Event.TASK_COMPLETED, Event.CONTEXT_COMPACTED),
            *(Event.APPROVAL_GIVEN, Event.APPROVAL_EDITED, Event.RULE_ALLOWED),
            *(Event.QUESTION_ANSWERED, Event.WAIT_ENDED, Event.DOUBT_RESOLVED),
        ],
        Tone.GOOD,
    ),
    **dict.fromkeys(
        [
            *(Event.MODEL_FAILED, Event.TOOL_FAILED, Event.TOOL_IN_DOUBT, Event.VALUE_FAILED),
            *(Event.TASK_FAILED, Event.TASK_CANCELLED, Event.WAIT_TIMED_OUT, Event.WORKER_LOST),
            *(Event.APPROVAL_REJECTED, Event.APPROVAL_EXPIRED, Event.APPROVAL_STALE),
            *(Event.RULE_DENIED, Event.ANSWER_REFUSED, Event.ITEM_CANCELLED),
        ],
        Tone.BAD,
    ),
    **dict.fromkeys([Event.APPROVAL_REQUESTED, Event.WAIT_STARTED], Tone.WAITING),
}
UNATTENDED = (Wait.RETRY, Wait.EVIDENCE, Wait.TIMER, Wait.OUTAGE, Wait.CAPACITY)


@dataclass(frozen=True)
class Line:
    tone: Tone
    text: str
    task: str = ""
    """Which task it is about, as in 2.1: its step's number, under those of its parents."""
    is_fleeting: bool = False
    """It says no more than `News.now` does."""


@dataclass
class News:
    lines: list[Line] = field(default_factory=list)
    now: list[Line] = field(default_factory=list)
    """What is under way, with the line that a model is in the middle of."""


class Progress:
    def __init__(self, turn_id: UUID) -> None:
        self._family = Q(pk=turn_id) | Q(root=turn_id)
        self._seen: dict[UUID, int] = {}
        self._said: dict[UUID, str] = {}
        self._tasks = {turn_id: ""}

    def news(self) -> News:
        news = News()
        with snapshot():
            turns = AgentTurn.objects.filter(self._family)
            events = [
                each
                for turn_id, last_seq in turns.values_list("pk", "last_seq")
                if last_seq > self._seen.get(turn_id, 0)
                for each in self._events_of(turn_id)
            ]
            drafts = list(Draft.objects.filter(turn__in=turns))
            running = list(AgentPlanItem.objects.filter(turn__in=turns, status=ItemStatus.RUNNING))
            tasks = AgentPlanItem.objects.filter(turn__in=turns, kind=ItemKind.TASK)
            if events:
                self._name(list(tasks.order_by("turn__depth").values_list("pk", "turn", "ordinal")))
        for event, item in sorted(events, key=lambda pair: pair[0].at):
            self._seen[event.turn_id] = max(event.seq, self._seen.get(event.turn_id, 0))
            news.lines += self._lines(event, item)
        news.now = [self._line(Tone.BEGUN, item.turn_id, one_line(str(item))) for item in running]
        for draft in drafts:
            whole, _newline, begun = draft.text.rpartition("\n")
            news.lines += self._speech(draft.turn_id, whole)
            news.now.append(self._line(Tone.SAID, draft.turn_id, inert(begun)))
        return news

    def _events_of(self, turn_id: UUID) -> list[tuple[AgentEvent, AgentPlanItem | None]]:
        unseen = AgentEvent.objects.filter(turn=turn_id, seq__gt=self._seen.get(turn_id, 0))
        events = list(unseen.select_related("actor"))
        ordinals = {each.data.get("ordinal", 0) for each in events}
        items = AgentPlanItem.objects.filter(turn=turn_id, ordinal__in=ordinals)
        by_ordinal: dict[object, AgentPlanItem] = {each.ordinal: each for each in items}
        return [(each, by_ordinal.get(each.data.get("ordinal"))) for each in events]

    def _name(self, tasks: list[tuple[UUID, UUID, int]]) -> None:
        for task_id, parent_id, ordinal in tasks:
            self._tasks[task_id] = f"{self._tasks[parent_id]}.{ordinal}".lstrip(".")

    def _lines(self, event: AgentEvent, item: AgentPlanItem | None) -> Iterator[Line]:
        turn_id = event.turn_id
        if event.type == Event.MODEL_STARTED:
            self._said.pop(turn_id, None)
        if event.type == Event.MODEL_COMPLETED and item and item.kind == ItemKind.MODEL:
            reply = item.result or {}
            # The last answer is the output, which is about to be printed.
            if self._said.get(turn_id) or not reply.get("is_final") or self._tasks[turn_id]:
                yield from self._speech(turn_id, reply.get("text", ""))
        elif event.type == Event.TURN_PAUSED and event.data["waiting_for"] in UNATTENDED:
            yield self._line(Tone.WAITING, turn_id, _pause_in_words(event))
        elif tone := TONES.get(event.type):
            is_fleeting = event.type in (Event.MODEL_STARTED, Event.TOOL_STARTED)
            yield Line(tone, _in_words(event, item), self._tasks[turn_id], is_fleeting)

    def _speech(self, turn_id: UUID, text: str) -> list[Line]:
        """The lines of a reply that have not been shown yet."""
        shown = self._said.get(turn_id, "")
        self._said[turn_id] = text
        lines = inert(text.removeprefix(shown)).split("\n")
        return [self._line(Tone.SAID, turn_id, line) for line in lines if line.strip()]

    def _line(self, tone: Tone, turn_id: UUID, text: str) -> Line:
        return Line(tone, text, self._tasks[turn_id])


def _in_words(event: AgentEvent, item: AgentPlanItem | None) -> str:
    data, words = event.data, event.wording
    if event.type == Event.MODEL_STARTED:
        return one_line(f"{words}: {data.get('model', '')}")
    if event.type == Event.TOOL_PROGRESS:
        words += " " + "/".join(str(data[key]) for key in ("done", "total") if key in data)
    if event.actor:
        words += f" ({event.actor.username})"
    about = f": {one_line(str(item), 160)}" if item else ""
    return one_line(words) + about + (f" - {one_line(event.note)}" if event.note else "")


def _pause_in_words(event: AgentEvent) -> str:
    names = {"what": Wait(event.data["waiting_for"]).label}
    if until := event.data.get("until"):
        at = localtime(datetime.fromisoformat(until))
        return _("Waiting: %(what)s, by %(at)s") % {**names, "at": f"{at:%Y-%m-%d %H:%M:%S %Z}"}
    return _("Waiting: %(what)s") % names
