"""Where a call stands, in the few words that its caller has to tell apart."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from approvals.models import ApprovalRequest
from turns.engine.requests import pending_request
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, TurnStatus


class Status(StrEnum):
    WORKING = "working"
    AWAITING_APPROVAL = "awaiting_approval"
    DONE = "done"
    REJECTED = "rejected"
    DENIED = "denied"
    EXPIRED = "expired"
    FAILED = "failed"
    CANCELLED = "cancelled"
    OUTCOME_UNKNOWN = "outcome_unknown"


REFUSALS = {"denied": Status.DENIED, "expired": Status.EXPIRED}


@dataclass(frozen=True)
class Standing:
    turn: AgentTurn
    item: AgentPlanItem | None
    """None until a worker has taken the turn."""

    @classmethod
    def of(cls, turn: AgentTurn) -> Self:
        """Read the turn first. Then its item is never older than it."""
        return cls(turn, turn.items.select_related("request").first())

    @property
    def request(self) -> ApprovalRequest | None:
        return pending_request(self.item) if self.item else None

    @property
    def status(self) -> Status:
        turn, item = self.turn, self.item
        if item and item.doubted_since:
            return Status.OUTCOME_UNKNOWN
        if not turn.has_ended:
            return Status.AWAITING_APPROVAL if self.request else Status.WORKING
        if item and item.status == ItemStatus.COMMITTED:  # Even if a cancel came too late.
            return Status.DONE
        if item and item.status == ItemStatus.REJECTED:
            return REFUSALS.get(item.error_code, Status.REJECTED)
        return Status.CANCELLED if turn.status == TurnStatus.CANCELLED else Status.FAILED

    @property
    def is_at_rest(self) -> bool:
        """Waiting a moment longer will not change it."""
        is_unknown = self.status == Status.OUTCOME_UNKNOWN
        return self.turn.has_ended or (is_unknown and self.turn.status == TurnStatus.NEEDS_OPERATOR)

    @property
    def reason(self) -> str:
        """Why it did not happen, or what holds it up."""
        if self.item and self.item.status != ItemStatus.CANCELLED and self.item.error:
            return self.item.error
        return self.turn.error
