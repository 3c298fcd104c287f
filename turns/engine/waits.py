"""Steps that wait for a time, a signal or an answer. The caller has locked the turn."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from approvals.models import User
from approvals.people.programs import is_program, people
from tools.base import clock
from tools.base.errors import Invalid
from tools.base.limits import DAY, MOST_DAYS
from tools.base.text import storable, visible
from turns.engine.events import digest, record
from turns.engine.results import Result, keep
from turns.models import AgentPlanItem, AgentTurn, Event, ItemKind, ItemStatus, Question, Wait

LONGEST_SECONDS = MOST_DAYS * DAY
DEFAULT_SECONDS = 3 * DAY
TIMED_OUT = "timed_out"
WAITING_FOR: dict[str, Wait] = {
    ItemKind.QUESTION: Wait.ANSWER,
    ItemKind.SIGNAL: Wait.SIGNAL,
    ItemKind.TIMER: Wait.TIMER,
}

AnswerCheck = Callable[[Any], object]
"""Raises Invalid for an answer that fits the schema and still will not do."""


@dataclass(frozen=True)
class Asking:
    """A question to put."""

    text: str
    schema: dict[str, Any]
    seconds: float = DEFAULT_SECONDS
    to: str = ""
    """A username. By default the requester, or the turn's owner if that is a program."""


def put_question(turn: AgentTurn, item: AgentPlanItem, asking: Asking) -> None:
    item.kind, item.summary = ItemKind.QUESTION, storable(asking.text)
    item.arguments_text = json.dumps({"question": item.summary, "seconds": asking.seconds})
    item.move_to(ItemStatus.PLANNED)
    item.timeout_at = None
    item.save()
    _start(turn, item, asking)


def advance(turn: AgentTurn, item: AgentPlanItem, check: AnswerCheck | None = None) -> None:
    """Start the wait if it is new or was retried, and end it if it is over."""
    if item.status != ItemStatus.PLANNED:
        return
    if item.timeout_at is None:
        _start(turn, item)
    is_over = item.timeout_at is not None and item.timeout_at <= clock.now()
    if item.kind == ItemKind.TIMER:
        text = "null" if is_over else None
    elif item.kind == ItemKind.SIGNAL:
        text = _take_signal(turn, item)
    else:
        text = _take_answer(turn, item, check)
    if text is not None:
        keep(turn, item, Result(text))
        item.move_to(ItemStatus.COMMITTED)
        item.save()
        record(turn, Event.WAIT_ENDED, item=item, result_digest=digest(turn, text))
    elif is_over:
        nothing = "No signal came" if item.kind == ItemKind.SIGNAL else "Nobody answered"
        item.move_to(ItemStatus.FAILED, code=TIMED_OUT, error=f"{nothing} in time.")
        item.save()
        record(turn, Event.WAIT_TIMED_OUT, item=item)


def find_assignee(turn: AgentTurn, username: str) -> User:
    if not username:
        for person in (turn.requester, turn.owner):
            if not is_program(person):
                return person
        raise Invalid("A program asked for this turn, and no person owns it who could answer.")
    if user := people().filter(username=storable(username), is_active=True).first():
        return user
    raise Invalid(f"There is no active user named '{visible(username)}' to ask.")


def _start(turn: AgentTurn, item: AgentPlanItem, asking: Asking | None = None) -> None:
    if asking:
        Question.objects.create(
            item=item,
            assignee=find_assignee(turn, asking.to),
            text=item.summary,
            schema_text=json.dumps(asking.schema),
        )
    item.timeout_at = clock.after(json.loads(item.arguments_text)["seconds"])
    item.started_at, turn.lost_workers = clock.now(), 0
    item.save()
    record(turn, Event.WAIT_STARTED, item=item, kind=item.kind, until=item.timeout_at.isoformat())


def _take_signal(turn: AgentTurn, item: AgentPlanItem) -> str | None:
    """What counts is when the signal came, not when a worker got round to it."""
    name = json.loads(item.arguments_text)["name"]
    signal = turn.signals.filter(name=name, taken_by=None, created_at__lte=item.timeout_at).first()
    if signal is None:
        return None
    signal.taken_by = item
    signal.save(update_fields=["taken_by"])
    return signal.payload_text


def _take_answer(turn: AgentTurn, item: AgentPlanItem, check: AnswerCheck | None) -> str | None:
    question = Question.objects.get(item=item)
    if not question.answer_text:
        return None
    try:
        if check:
            check(question.answer)
    except Invalid as error:
        question.answer_text = ""
        question.refusal = " ".join(each.message for each in error.fields) or str(error)
        question.save(update_fields=["answer_text", "refusal"])
        record(turn, Event.ANSWER_REFUSED, item=item, note=question.refusal)
        return None
    return question.answer_text
