"""Checking a turn whose chain records its erasure.

Its digests can no longer be tested, so in their place all its content must be gone. Who asked,
who decided and what ran are checked as before.
"""

from collections.abc import Iterator

from approvals.audit.faults import Fault
from approvals.models import ApprovalRequest, Change, TrailEntry
from turns.audit.blanks import leftovers
from turns.audit.content import Claim, Content, Data
from turns.models import AgentEvent, AgentPlanItem, Event


class ErasedContent(Content):
    def finish(self, last_seq: int) -> Iterator[Fault]:
        yield from super().finish(last_seq)
        for table in dict.fromkeys(leftovers(self._turn)):
            yield self._fault(last_seq, f"The turn was erased, yet it has content in {table}.")

    def _of(self, event: AgentEvent) -> Iterator[Claim]:
        if event.type == Event.CONTENT_ERASED:
            session = self._turn.session
            yield bool(session.erased_at) and not session.salt, "The erasure of the session"
            yield _is_on_the_trail(event), "The order to erase"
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


def _is_on_the_trail(event: AgentEvent) -> bool:
    orders = TrailEntry.objects.filter(type__in=[Change.SESSION_ERASED, Change.PERSON_ERASED])
    entry = orders.filter(seq=event.data["entry"], actor=event.actor_id).first()
    return entry is not None and entry.detail["erasure"] == event.data["erasure"]
