"""A turn's events as sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import Group

from agentops.console.turn.sentences import SENTENCES, VARIANTS
from approvals.models import ApprovalRequest, Cause, User
from turns.engine.limits import dollars
from turns.models import AgentEvent, AgentPlanItem, Event, ItemKind

UNKNOWN_CODES = ("exception", "timeout", "worker_lost")
"""An attempt at a write that ends with one of these did not fail: it may have happened."""


@dataclass(frozen=True)
class Line:
    event: AgentEvent
    tone: str
    sentence: str
    request: ApprovalRequest | None

    @property
    def note(self) -> str:
        """The name of a rule that allowed is already in the sentence."""
        return "" if self.event.type == Event.RULE_ALLOWED else self.event.note


def timeline(
    events: Sequence[AgentEvent],
    items: Sequence[AgentPlanItem],
    requests: Sequence[ApprovalRequest],
) -> list[Line]:
    items_by_ordinal = {(item.turn_id, item.ordinal): item for item in items}
    requests_by_id = {str(request.pk): request for request in requests}
    people = User.objects.in_bulk(_ids(events, "owner") | _ids(events, "stands_in_for"))
    groups = Group.objects.in_bulk(_ids(events, "group"))
    lines = []
    for event in events:
        data = event.data
        item = items_by_ordinal.get((event.turn_id, data.get("ordinal", -1)))
        request = requests_by_id.get(data.get("request", ""))
        plain = SENTENCES.get(event.type, ("quiet", "{wording}."))
        tone, sentence = VARIANTS.get(event.type, {}).get(_variant(event, data, item), plain)
        words = _words(event, data, item)
        # A request keeps its words, while an edit changes the item's.
        words.update(step=request or item, owner=people.get(data.get("owner"), "someone"))
        words.update(group=groups.get(data.get("group"), "another group"))
        if absent := people.get(data.get("stands_in_for")):
            words.update(standing_in=f", standing in for {absent}")
        lines.append(Line(event, tone, sentence.format_map(words), request))
    return lines


def _ids(events: Sequence[AgentEvent], name: str) -> set[int]:
    return {each for event in events if isinstance(each := event.data.get(name), int)}


def _variant(event: AgentEvent, data: dict[str, Any], item: AgentPlanItem | None) -> str:
    match event.type:
        case Event.TOOL_STARTED if data.get("resend"):
            return "resend"
        case Event.TOOL_COMPLETED if event.note:
            return "flagged"
        case Event.TOOL_FAILED | Event.MODEL_FAILED | Event.ITEM_CANCELLED if "attempt" in data:
            is_unknown = item and item.writes and data["code"] in UNKNOWN_CODES
            return "unknown" if is_unknown else "attempt"
        case Event.APPROVAL_GIVEN if data.get("granted") is False:
            return "partial"
        case Event.APPROVAL_ASSIGNED if event.actor:
            return "claimed" if data.get("claimed") else "handed"
        case Event.APPROVAL_ASSIGNED if data.get("owner") is None:
            return "nobody"
        case Event.LATE_RESULT if "result_digest" in data:
            return "result"
        case Event.DOUBT_REMAINS if event.actor:
            return "asked"
        case Event.WAIT_STARTED | Event.WAIT_ENDED | Event.WAIT_TIMED_OUT if item:
            return item.kind
    return str(data.get("by") or data.get("waiting_for") or data.get("cause") or "")


def _words(
    event: AgentEvent, data: dict[str, Any], item: AgentPlanItem | None
) -> dict[str, object]:
    attempt, cause, total = data.get("attempt", 1), data.get("cause"), data.get("total")
    awaited = (item.arguments or {}) if item and item.kind == ItemKind.SIGNAL else data
    retry_at = _time(data.get("retry_at"), event)
    return defaultdict(
        str,
        wording=event.wording,
        actor=event.actor or "The system",
        tool=item.tool if item else "a tool",
        name=awaited.get("name", ""),
        note=event.note,
        label=data.get("label", ""),
        attempt=attempt,
        again=f" (attempt {attempt})" if attempt > 1 else "",
        retry=retry_at and f" The next is due at {retry_at}.",
        look=retry_at and f" The next look is at {retry_at}.",
        until=_time(data.get("until"), event),
        verdict="happened" if data.get("outcome") == "committed" else "did not happen",
        raised=_raised(event, data) if event.type == Event.LIMITS_RAISED else "",
        cause=f" {Cause(cause).label}." if cause in Cause.values else "",
        progress=f"{data.get('done', 'some')}{'' if total is None else f' of {total}'}",
    )


def _raised(event: AgentEvent, data: dict[str, Any]) -> str:
    limits = {
        "deadline": _time(data.get("deadline"), event),
        "step limit": "steps" in data and f"{data['steps']:,}",
        "token limit": "tokens" in data and f"{data['tokens']:,}",
        "cost limit": "cost" in data and dollars(Decimal(data["cost"])),
    }
    return " and ".join(f"the {name} to {value}" for name, value in limits.items() if value)


def _time(text: str | None, event: AgentEvent) -> str:
    """The timeline gives the event's day and the time zone."""
    if not text:
        return ""
    time = datetime.fromisoformat(text).astimezone(event.at.tzinfo)
    is_same_day = time.date() == event.at.date()
    return f"{time:%H:%M:%S}" if is_same_day else f"{time.day} {time:%b %Y, %H:%M}"
