"""Checking the database: every chain, the rows that it vouches for, and what was signed.

Rows are read a page at a time, so memory does not grow with the record.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Max, Model, QuerySet

from approvals.audit import checkpoints, trail
from approvals.audit.anchor import Anchor
from approvals.audit.chain import GENESIS
from approvals.audit.faults import UNREADABLE, Fault
from approvals.audit.heads import Head
from approvals.audit.lines import Line
from approvals.models import Change, Checkpoint, RuleVersion, TrailEntry, TrailHead
from approvals.models.trail import TRAIL
from turns.audit.content import Content
from turns.audit.erased import ErasedContent, check_orders
from turns.models import AgentEvent, AgentTurn, Event, SessionContext

Row = TypeVar("Row", bound=Model)

PAGE = 200


@dataclass
class Tally:
    turns: int = 0
    events: int = 0
    entries: int = 0
    checkpoints: int = 0
    signed: int = 0

    @property
    def unsigned(self) -> int:
        return self.events + self.entries - self.signed


def in_order(rows: QuerySet[Row], field: str, *, page_size: int = PAGE) -> Iterator[Row]:
    later = rows
    while page := list(later.order_by(field)[:page_size]):
        yield from page
        if len(page) < page_size:
            return
        later = rows.filter(**{f"{field}__gt": getattr(page[-1], field)})


def check_database(
    trusted: Collection[str], anchored: Anchor | None, tally: Tally
) -> Iterator[Fault]:
    """Call it within a snapshot."""
    yield from _guarded("trail", _check_trail(tally))
    yield from _guarded("turns", _check_turns(tally))
    yield from _guarded("checkpoints", _check_checkpoints(trusted, tally))
    if anchored and not checkpoints.is_kept(anchored):
        yield checkpoints.lost(anchored)


def check_turn(turn_id: UUID, tally: Tally) -> Iterator[Fault]:
    return _guarded(f"turn {turn_id}", _check_turn(turn_id, tally))


def check_kept_heads(lines: Iterable[Line]) -> Iterator[Fault]:
    """Check the database against the lines of a file that `agentops heads` wrote."""
    for line in lines:
        if line["kind"] == "checkpoint":
            if not checkpoints.is_kept(Anchor(line["number"], line["hash"])):
                yield Fault(f"checkpoint {line['number']}", "The kept heads name it. It is gone.")
        elif line["kind"] == "chains":
            heads = (Head(*each) for each in line["heads"])
            yield from filter(None, (check_head(each, "the kept heads") for each in heads))


def check_head(head: Head, source: str) -> Fault | None:
    """Whether the chain still passes through a head that was once signed."""
    rows: QuerySet[Any] = TrailEntry.objects.all()
    if head.chain != TRAIL:
        rows = AgentEvent.objects.filter(turn__in=AgentTurn.objects.filter(pk=head.chain))
    found = rows.filter(seq=head.seq).values_list("hash", flat=True).first()
    if found == head.hash:
        return None
    if found is not None:
        cause = f"It is not the one in {source}, so it or an earlier one was rewritten."
        return Fault.at(head.chain, head.seq, cause)
    last = rows.filter(seq__lt=head.seq).aggregate(last=Max("seq"))["last"] or 0
    gone = "It is missing" if last else "The whole chain is missing"
    return Fault.at(head.chain, last + 1, f"{gone}. It ran to {head.seq} in {source}.")


def _check_turns(tally: Tally) -> Iterator[Fault]:
    # One row at a time, as each can hold megabytes of message and input.
    for turn in in_order(AgentTurn.objects.only("pk"), "pk"):
        tally.turns += 1
        yield from check_turn(turn.pk, tally)
    yield from _guarded("the erasures", check_orders())


def _check_turn(turn_id: UUID, tally: Tally) -> Iterator[Fault]:
    turn = AgentTurn.objects.get(pk=turn_id)
    end = Head(str(turn.pk), 0, GENESIS)
    salt = SessionContext.objects.filter(pk=turn.session_id).values_list("salt", flat=True).first()
    if salt is None:
        raise Fault.at(end.chain, 1, "The turn's session is missing.")
    content = _content_of(turn, salt)
    for event in in_order(turn.events.all(), "seq"):
        end = checkpoints.extended(end, event.link, event.hash)
        tally.events += 1
        yield from content.check(event)
    _check_end(end, turn.last_seq, turn.last_hash)
    yield from content.finish(end.seq)


def _content_of(turn: AgentTurn, salt: str) -> Content:
    """Only an event excuses missing content. No mark on a row does."""
    blankings = list(turn.events.filter(type__in=[Event.CONTENT_ERASED, Event.ARTIFACT_EXPIRED]))
    if any(each.type == Event.CONTENT_ERASED for each in blankings):
        return ErasedContent(turn, salt)
    return Content(turn, salt, [each.data for each in blankings])


def _check_trail(tally: Tally) -> Iterator[Fault]:
    end = Head(TRAIL, 0, GENESIS)
    for entry in in_order(TrailEntry.objects.all(), "seq"):
        end = checkpoints.extended(end, entry.link, entry.hash)
        tally.entries += 1
        if entry.data_text != trail.data_text(entry):
            yield Fault.at(TRAIL, entry.seq, "Its subject or detail is not as recorded.")
        elif entry.type == Change.RULE_CHANGED and not _has_rule(entry):
            yield Fault.at(TRAIL, entry.seq, "That version of the rule is not as recorded.")
    head = TrailHead.objects.first() or TrailHead()
    _check_end(end, head.last_seq, head.last_hash)


def _has_rule(entry: TrailEntry) -> bool:
    versions = RuleVersion.objects.filter(rule__name=entry.subject, number=entry.detail["version"])
    return any(json.loads(each.spec_text or "null") == entry.detail["rule"] for each in versions)


def _check_end(end: Head, last_seq: int, last_hash: str) -> None:
    if end.seq < last_seq or (end.seq == 0 and end.chain != TRAIL):
        raise Fault.at(end.chain, end.seq + 1, "It is missing.")
    if (end.seq, end.hash) != (last_seq, last_hash):
        raise Fault.at(end.chain, end.seq, "It is not the chain's recorded end.")


def _check_checkpoints(trusted: Collection[str], tally: Tally) -> Iterator[Fault]:
    number, previous, newest = 0, GENESIS, None
    damaged: set[str] = set()
    for checkpoint in in_order(Checkpoint.objects.all(), "number", page_size=20):
        tally.checkpoints += 1
        is_next, follows = checkpoint.number == number + 1, previous
        if not is_next:
            yield Fault(f"checkpoint {number + 1}", "It is missing.")
        number, previous, newest = checkpoint.number, "", None
        try:
            checkpoints.check_signature(checkpoint, trusted)
        except Fault as fault:
            yield fault
            continue
        if is_next and follows and checkpoint.statement["previous"] != follows:
            yield Fault(str(checkpoint), "It does not follow the one before it.")
        previous, newest = checkpoint.hash, checkpoint
        for head in (Head(*each) for each in checkpoint.statement["heads"]):
            if head.chain not in damaged and (found := check_head(head, str(checkpoint))):
                damaged.add(head.chain)
                yield found
    tally.signed = sum(head.seq for head in checkpoints.tree_of(newest))


def _guarded(place: str, faults: Iterator[Fault]) -> Iterator[Fault]:
    """A fault that ends one check does not end the others."""
    try:
        yield from faults
    except Fault as fault:
        yield fault
    except UNREADABLE as error:
        yield Fault(place, f"A row cannot be read ({type(error).__name__}).")
