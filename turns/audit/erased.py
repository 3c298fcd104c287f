"""Checking a turn whose chain records its erasure.

Its digests can no longer be tested, so in their place all its content must be gone. Who asked,
who decided and what ran are checked as before.
"""

import json
from collections import Counter
from collections.abc import Iterator

from approvals.audit import chain
from approvals.audit.faults import Fault
from approvals.models import ApprovalRequest, Change, TrailEntry
from approvals.models.trail import TRAIL
from turns.audit.blanks import leftovers
from turns.audit.content import Claim, Content, Data
from turns.models import AgentEvent, AgentPlanItem, AgentTurn, Event

ORDERS = (Change.SESSION_ERASED, Change.PERSON_ERASED)


class ErasedContent(Content):
    def finish(self, last_seq: int) -> Iterator[Fault]:
        yield from super().finish(last_seq)
        for table in dict.fromkeys(leftovers(self._turn)):
            yield self._fault(last_seq, f"The turn was erased, yet it has content in {table}.")

    def _of(self, event: AgentEvent) -> Iterator[Claim]:
        if event.type == Event.CONTENT_ERASED:
            session = self._turn.session
            yield bool(session.erased_at) and not session.salt, "The erasure of the session"
            yield (is_ordered := _is_on_the_trail(event)), "The order to erase"
            if is_ordered:
                yield steps_digest(self._turn) == event.data["steps_digest"], "What its steps were"
        elif event.type not in (Event.FILE_ATTACHED, Event.ARTIFACT_EXPIRED):
            yield from super()._of(event)

    def _is(self, text: object, wanted: str | None) -> bool:
        return True

    def _hash_of(self, request: ApprovalRequest) -> str:
        return request.action_hash

    def _rule_in(self, event: AgentEvent, request: ApprovalRequest) -> str:
        """The note that named it is gone, so only the terms still do."""
        return request.terms.rules[0][0] if event.type == Event.RULE_ALLOWED else ""

    def _has_prompt(self, item: AgentPlanItem, data: Data) -> bool:
        return True


def steps_digest(turn: AgentTurn) -> str:
    """Unsalted, to go on binding what a step's salted proposal did. It covers no content."""
    steps = turn.items.exclude(mode="").values_list("ordinal", "kind", "tool", "mode")
    return chain.digest("", json.dumps(list(steps)))


def check_orders() -> Iterator[Fault]:
    """An order covers so many turns. One more that cites it was erased without any."""
    texts = AgentEvent.objects.filter(type=Event.CONTENT_ERASED).values_list("data_text", flat=True)
    cited = Counter(json.loads(text).get("entry") for text in texts.iterator())
    for entry in TrailEntry.objects.filter(type__in=ORDERS).iterator():
        if cited[entry.seq] > (most := entry.detail["turns"]):
            cause = f"This order covers {most} turns, and {cited[entry.seq]} were erased under it."
            yield Fault.at(TRAIL, entry.seq, cause)


def _is_on_the_trail(event: AgentEvent) -> bool:
    orders = TrailEntry.objects.filter(type__in=ORDERS)
    entry = orders.filter(seq=event.data["entry"], actor=event.actor_id).first()
    return entry is not None and entry.detail["erasure"] == event.data["erasure"]
