"""A turn's events as sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from django.contrib.auth.models import Group
from django.utils import dateformat, timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agentops.presenting.turn.figures import dollars
from agentops.presenting.turn.sentences import RAISED, SENTENCES, VARIANTS
from agentops.presenting.turn.variants import Data, variant_of
from approvals.models import ApprovalRequest, Cause, User
from tools.base.spellings.numbers import written
from turns.models import AgentEvent, AgentPlanItem, Artifact, Event, ItemKind
from turns.providers.interface import CONTEXT_FULL

WITH_A_CAUSE = (
    Event.APPROVAL_REQUESTED,
    Event.APPROVAL_STALE,
    Event.APPROVAL_WITHDRAWN,
    Event.GRANT_VOIDED,
)
TOLD_CAUSES = set(Cause.values) - {Cause.REVOKED}
"""A revocation has a sentence of its own."""
THE_SYSTEM = gettext_lazy("The system")


@dataclass(frozen=True)
class Line:
    event: AgentEvent
    tone: str
    tell: Callable[[], str]
    request: ApprovalRequest | None
    item: AgentPlanItem | None

    @cached_property
    def sentence(self) -> str:
        """Put into words only if it is shown, as most of a long turn's events are not."""
        return self.tell()

    @property
    def note(self) -> str:
        """The name of a rule that allowed is already in the sentence."""
        if self.item and self.item.error_code == CONTEXT_FULL and not self.item.ends_turn:
            return ""  # It advises a new conversation, but a compaction has made room.
        is_told = self.event.type in (Event.RULE_ALLOWED, Event.TRIAL_STOPPED)
        return "" if is_told else self.event.note


def timeline(
    events: Sequence[AgentEvent],
    items: Sequence[AgentPlanItem],
    requests: Sequence[ApprovalRequest],
) -> list[Line]:
    items_by_ordinal = {(item.turn_id, item.ordinal): item for item in items}
    requests_by_id = {str(request.pk): request for request in requests}
    parsed = [event.data for event in events]
    names, lines = _Names(parsed), []
    for event, data in zip(events, parsed, strict=True):
        item = items_by_ordinal.get((event.turn_id, data.get("ordinal", -1)))
        request = requests_by_id.get(data.get("request", ""))
        plain = SENTENCES.get(event.type, ("quiet", "%(wording)s."))
        tone, sentence = VARIANTS.get(event.type, {}).get(variant_of(event, data, item), plain)
        # A request keeps its words, while an edit changes the item's.
        tell = partial(_tell, sentence, event, data, item, names, step=request or item)
        lines.append(Line(event, tone, tell, request, item))
    return lines


class _Names:
    """Of what events refer to by id."""

    def __init__(self, parsed: Sequence[Data]) -> None:
        def ids(*keys: str) -> set[Any]:
            return {data[key] for data in parsed for key in keys if key in data}

        self._people = User.objects.in_bulk(ids("owner", "stands_in_for"))
        self._groups = Group.objects.in_bulk(ids("group"))
        attached = {data["artifact"] for data in parsed if "file_digest" in data}
        files = Artifact.objects.filter(pk__in=attached).values_list("pk", "name")
        self._files = {str(key): name for key, name in files}
        self._someone, self._another_group = _("someone"), _("another group")

    def of(self, data: Data) -> dict[str, object]:
        return {
            "owner": self._people.get(data.get("owner"), self._someone),
            "absent": self._people.get(data.get("stands_in_for"), self._someone),
            "group": self._groups.get(data.get("group"), self._another_group),
            "file": self._files.get(data.get("artifact", ""), ""),
        }


def _tell(
    sentence: object,
    event: AgentEvent,
    data: Data,
    item: AgentPlanItem | None,
    names: _Names,
    step: object,
) -> str:
    words = _words(event, data, item) | names.of(data) | {"step": step}
    return " ".join(_raised(event, data, words) or [str(sentence) % words, *_sequels(event, data)])


def _words(event: AgentEvent, data: Data, item: AgentPlanItem | None) -> defaultdict[str, object]:
    awaited = (item.arguments or {}) if item and item.kind == ItemKind.SIGNAL else data
    return defaultdict(
        str,
        {name: written(data[name]) for name in ("done", "total") if name in data},
        wording="" if event.type in SENTENCES else event.wording,
        actor=event.actor if event.actor_id else THE_SYSTEM,
        tool=item.tool if item else "",
        name=awaited.get("name", ""),
        note=event.note or _("(erased)"),
        label=data.get("label", ""),
        model=data.get("model", ""),
        attempt=data.get("attempt", 1),
        until=_time(data.get("until"), event),
    )


def _sequels(event: AgentEvent, data: Data) -> Iterator[str]:
    if time := _time(data.get("retry_at"), event):
        if event.type == Event.DOUBT_REMAINS:
            yield _("The next look is at %(time)s.") % {"time": time}
        elif event.type in (Event.TOOL_FAILED, Event.MODEL_FAILED):
            yield _("The next is due at %(time)s.") % {"time": time}
    if event.type in WITH_A_CAUSE and data.get("cause") in TOLD_CAUSES:
        yield f"{Cause(data['cause']).label}."
    if event.type == Event.CONTEXT_COMPACTED:
        yield what_was_replaced(data)
    if event.type == Event.TRIAL_STOPPED and event.note:
        yield _("Outside a trial, the rule “%(rule)s” would allow it.") % {"rule": event.note}


def what_was_replaced(data: Data) -> str:
    return ngettext(
        "%(messages)s message of about %(tokens)s tokens became about %(summary_tokens)s.",
        "%(messages)s messages of about %(tokens)s tokens became about %(summary_tokens)s.",
        data["messages"],
    ) % {name: written(data[name]) for name in ("messages", "tokens", "summary_tokens")}


def _raised(event: AgentEvent, data: Data, words: dict[str, object]) -> list[str]:
    if event.type != Event.LIMITS_RAISED:
        return []
    limits = {
        "deadline": _time(data.get("deadline"), event),
        "steps": "steps" in data and written(data["steps"]),
        "tokens": "tokens" in data and written(data["tokens"]),
        "cost": "cost" in data and dollars(Decimal(data["cost"])),
    }
    return [RAISED[name] % {**words, "value": value} for name, value in limits.items() if value]


def _time(text: str | None, event: AgentEvent) -> str:
    """The timeline gives the event's day and the time zone."""
    if not text:
        return ""
    time = timezone.localtime(datetime.fromisoformat(text))
    is_same_day = time.date() == timezone.localdate(event.at)
    return dateformat.format(time, "H:i:s" if is_same_day else "j M Y, H:i")
