"""Events and trail entries in one shape, as sentences, with secrets masked."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from agentops.presenting.audit.sentences import note_of, sentence_of
from agentops.presenting.turn.timeline import timeline
from approvals.models import ApprovalRequest, Change, TrailEntry
from approvals.models.trail import TRAIL
from tools.base.secrets import masked
from turns.audit.records import name
from turns.audit.search import Found
from turns.models import AgentEvent, AgentPlanItem, AgentTurn, ItemKind


@dataclass(frozen=True)
class Entry:
    at: datetime
    chain: str
    seq: int
    type: str
    actor: str | None
    sentence: str
    target: str
    data: dict[str, Any]
    hash: str
    tone: str = "quiet"
    note: str = ""
    tool: str = ""
    item: UUID | None = None
    turn: AgentTurn | None = None


def entries_of(rows: Sequence[Found]) -> list[Entry]:
    events = _of_events([row for row in rows if isinstance(row, AgentEvent)])
    return [events[row.pk] if isinstance(row, AgentEvent) else _of_entry(row) for row in rows]


def _of_entry(entry: TrailEntry) -> Entry:
    is_failure = entry.type == Change.LOGIN_FAILED
    is_own = entry.type in (Change.LOGGED_IN, Change.LOGGED_OUT)
    return Entry(
        at=entry.at,
        chain=TRAIL,
        seq=entry.seq,
        type=entry.type,
        actor=name(entry.actor),
        sentence=masked(sentence_of(entry)),
        target=masked(entry.subject),
        data=json.loads(masked(entry.detail_text)),
        hash=entry.hash,
        tone="bad" if is_failure else "quiet" if is_own else "busy",
        note=masked(note_of(entry)),
    )


def _of_events(events: list[AgentEvent]) -> dict[int, Entry]:
    turn_ids = {event.turn_id for event in events}
    turns = AgentTurn.objects.select_related("version__agent")
    turns_by_id = turns.only("version__agent__name").in_bulk(turn_ids)
    ordinals = {event.data.get("ordinal", 0) for event in events}
    steps = AgentPlanItem.objects.filter(turn__in=turn_ids, ordinal__in=ordinals)
    items = {(each.turn_id, each.ordinal): each for each in steps.defer("result_text")}
    keys = {event.data.get("request") for event in events}
    keys |= {item.request_id for item in items.values()}
    requests = ApprovalRequest.objects.only("summary", "target").in_bulk(keys - {None})
    found = {}
    for line in timeline(events, list(items.values()), list(requests.values())):
        event = line.event
        item = items.get((event.turn_id, event.data.get("ordinal", 0)))
        call = item if item and item.kind == ItemKind.TOOL else None
        request = line.request or (requests[call.request_id] if call and call.request_id else None)
        found[event.pk] = Entry(
            at=event.at,
            chain=str(event.turn_id),
            seq=event.seq,
            type=event.type,
            actor=name(event.actor),
            sentence=masked(line.sentence),
            target=masked(request.target) if request else "",
            data=event.data,
            hash=event.hash,
            tone=line.tone,
            note=masked(line.note),
            tool=call.tool if call else "",
            item=call.pk if call else None,
            turn=turns_by_id[event.turn_id],
        )
    return found
