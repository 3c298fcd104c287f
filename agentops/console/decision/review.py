"""All that one person needs in order to judge one request."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from agentops.console.inbox.rows import waiting_for
from approvals.models import ApprovalDecision, ApprovalRequest, RequestStatus, User, Verdict
from approvals.requests.differences import differences
from approvals.requests.eligibility import approvers, refusal
from approvals.requests.visibility import visible_requests
from tools.base import clock
from tools.base.errors import Refused
from tools.declaration.registry import loaded_tools
from turns.models import AgentPlanItem, AgentTurn, ItemStatus

RECENT = timedelta(days=30)


@dataclass(frozen=True)
class Change:
    """Each side is a list of one value, or empty where the name is absent."""

    name: str
    before: list[Any]
    after: list[Any]


@dataclass
class Review:
    request: ApprovalRequest
    viewer: User

    @property
    def turn(self) -> AgentTurn:
        return self.request.link.turn

    @property
    def item(self) -> AgentPlanItem:
        return self.request.link.item

    @cached_property
    def status(self) -> RequestStatus:
        """Read once, so that a page cannot straddle the moment of expiry."""
        return self.request.current_status

    @property
    def is_open(self) -> bool:
        return self.status == RequestStatus.PENDING

    @property
    def consequence(self) -> str:
        """The summary, to follow "Approve:". An initial such as "SQL" keeps its capitals."""
        summary = self.request.summary
        return summary[0].lower() + summary[1:] if summary[1:2].islower() else summary

    @property
    def description(self) -> str:
        tool = loaded_tools.get(self.request.tool)
        return tool.description.partition("\n\n")[0] if tool else ""

    @property
    def approve_refusal(self) -> Refused | None:
        return refusal(self.request, self.viewer, Verdict.APPROVE)

    @property
    def may_reject_or_edit(self) -> bool:
        return self.is_open and refusal(self.request, self.viewer, Verdict.REJECT) is None

    @cached_property
    def approvers(self) -> list[User]:
        return list(approvers(self.request))

    @property
    def approvers_of_an_edit(self) -> list[User]:
        may_approve_own = self.request.terms.editor_may_approve
        return [each for each in self.approvers if may_approve_own or each != self.viewer]

    @cached_property
    def decision(self) -> ApprovalDecision | None:
        return self.request.decisions.select_related("reviewer").last()

    @cached_property
    def replacement(self) -> ApprovalRequest | None:
        return ApprovalRequest.objects.filter(replaces=self.request).first()

    @property
    def changes(self) -> dict[str, list[Change]]:
        """How it differs from the request that it replaced."""
        if (earlier := self.request.replaces) is None:
            return {}
        found = {
            "Argument": _changes(earlier.arguments, self.request.arguments),
            "Fact": _changes(earlier.facts, self.request.facts),
        }
        return {heading: changes for heading, changes in found.items() if changes}

    @cached_property
    def reasoning(self) -> str:
        """What the model said as it proposed the call."""
        if self.item.proposed_by is None:
            return ""
        return str(self.turn.items.get(ordinal=self.item.proposed_by).result["text"]).strip()

    @cached_property
    def neighbours(self) -> list[ApprovalRequest]:
        """Other recent actions on the same target."""
        if not self.request.target:
            return []
        others = visible_requests(self.viewer).filter(
            target=self.request.target,
            created_at__gt=clock.now() - RECENT,
            status__in=[RequestStatus.PENDING, RequestStatus.APPROVED, RequestStatus.REJECTED],
        )
        others = others.exclude(subject=self.request.subject)
        return list(others.select_related("requester", "link__item").order_by("-created_at")[:8])

    @property
    def may_go_stale(self) -> bool:
        """Whether another action on the target may yet change the facts."""
        unfinished = (ItemStatus.PLANNED, ItemStatus.PROPOSED, ItemStatus.RUNNING)
        has_rival = any(each.link.item.status in unfinished for each in self.neighbours)
        return self.is_open and bool(self.request.facts) and has_rival

    @cached_property
    def following(self) -> ApprovalRequest | None:
        others = waiting_for(self.viewer).exclude(subject=self.request.subject)
        return others.exclude(editor=self.viewer).first()


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    def side(text: str | None) -> list[Any]:
        return [] if text is None else [json.loads(text)]

    return [
        Change(each.name, side(each.before), side(each.after))
        for each in differences(before, after)
    ]
