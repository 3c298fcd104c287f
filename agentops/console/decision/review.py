"""All that one person needs in order to judge one request."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from agentops.console.decision.onward import following
from agentops.presenting.decision.neighbours import Neighbours
from approvals.models import (
    ApprovalDecision,
    ApprovalRequest,
    Cause,
    RequestStatus,
    Role,
    Rule,
    User,
)
from approvals.requests.differences import Place, differences
from tools.base.errors import Refused
from tools.base.secrets import SEALED, vault
from tools.declaration.registry import loaded_tools
from turns.actions.collaborate import comments
from turns.actions.occurrences import Path
from turns.actions.provenance import Label, Provenance, labels_of, provenance
from turns.audit.why import has_expired_result
from turns.models import AgentEvent, AgentPlanItem, AgentTurn, ItemStatus


@dataclass(frozen=True)
class Change:
    """Each side is a list of one value, or empty where the name is absent."""

    place: Place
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
    def is_erased(self) -> bool:
        return self.turn.session.erased_at is not None

    @property
    def title(self) -> str:
        if self.is_erased:
            return _("An erased call of %(tool)s") % {"tool": self.request.tool}
        return self.request.summary

    @property
    def consequence(self) -> str:
        """The summary, to follow "Approve:". An initial such as "SQL" keeps its capitals."""
        summary = self.request.summary
        return summary[0].lower() + summary[1:] if summary[1:2].islower() else summary

    @property
    def description(self) -> str:
        tool = loaded_tools.get(self.request.tool)
        return tool.description.partition("\n\n")[0] if tool else ""

    @cached_property
    def decision(self) -> ApprovalDecision | None:
        return self.request.decisions.select_related("reviewer").last()

    @property
    def failure(self) -> str:
        """Why its step failed, where that closed the request and none took its place."""
        is_its_own = self.item.request_id == self.request.pk and not self.is_erased
        return self.item.error if is_its_own and self.item.status == ItemStatus.FAILED else ""

    @property
    def facts_are_unreadable(self) -> bool:
        """Whether a worker came to read them again, and could not."""
        return bool(self.request.facts and (self.item.retry_at or self.turn.held_by))

    @cached_property
    def replacement(self) -> ApprovalRequest | None:
        return ApprovalRequest.objects.filter(replaces=self.request).first()

    @property
    def changes(self) -> dict[str, list[Change]]:
        """How it differs from the request that it replaced."""
        if (earlier := self.request.replaces) is None:
            return {}
        found = {
            _("Argument"): _changes(earlier.arguments, self.request.arguments),
            _("Fact"): _changes(earlier.facts, self.request.facts),
        }
        return {heading: changes for heading, changes in found.items() if changes}

    @cached_property
    def since_proposed(self) -> list[Change]:
        """How it differs from what the agent proposed, where edits lie further back."""
        first, steps, edits = self.request, 0, 0
        while first.editor_id and first.replaces:
            steps, edits = steps + 1, edits + (first.cause == Cause.EDITED)
            first = first.replaces
        return _changes(first.arguments, self.request.arguments) if edits and steps > 1 else []

    @cached_property
    def rules(self) -> list[tuple[str, int, int | None]]:
        """Each rule's name and version, and its key if the viewer may open it."""
        named = self.request.terms.rules
        rules = Rule.objects.filter(name__in=[name for name, _ in named])
        keys = dict(rules.values_list("name", "pk")) if self.viewer.has_role(Role.ADMIN) else {}
        return [(name, version, keys.get(name)) for name, version in named]

    @cached_property
    def labels(self) -> list[Label]:
        return labels_of(self.turn, self.viewer)

    @cached_property
    def provenance(self) -> Provenance:
        return provenance(self.request, self.viewer)

    @property
    def marks(self) -> dict[Path, list[str]]:
        found: dict[Path, list[str]] = {}
        for trace in self.provenance.traces:
            found.setdefault(trace.path, []).append(trace.value)
        return found

    @cached_property
    def false_secrets(self) -> list[str]:
        """Text that only looks sealed. A mask would hide it from the reviewer, and it would run."""
        found = dict.fromkeys(each[0] for each in SEALED.finditer(self.request.arguments_text))
        with self.turn.session.vault():
            return [text for text in found if not _opens(text)]

    @cached_property
    def comments(self) -> list[AgentEvent]:
        return comments(self.request)

    @cached_property
    def reasoning(self) -> str:
        """What the model said as it proposed the call."""
        if self.item.proposed_by is None or self.is_erased:
            return ""
        return str(self.turn.items.get(ordinal=self.item.proposed_by).result["text"]).strip()

    @cached_property
    def _drawn(self) -> list[dict[str, Any]]:
        return self.request.preview.parts if hasattr(self.request, "preview") else []

    @cached_property
    def pictures_expired(self) -> bool:
        keys = [page["picture"] for part in self._drawn for page in part.get("pages", [])]
        return self.turn.artifacts.filter(pk__in=keys).exclude(expired_at=None).exists()

    @property
    def result_expired(self) -> bool:
        return has_expired_result(self.item)

    @property
    def preview(self) -> list[dict[str, Any]]:
        return [part for part in self._drawn if not (self.pictures_expired and "pages" in part)]

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.request, self.viewer)

    @cached_property
    def following(self) -> ApprovalRequest | None:
        return following(self.request, self.viewer)


def _opens(sealed: str) -> bool:
    try:
        vault().reveal(sealed)
    except Refused:
        return False
    return True


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    def side(text: str | None) -> list[Any]:
        return [] if text is None else [json.loads(text)]

    return [
        Change(each.place, side(each.before), side(each.after))
        for each in differences(before, after)
    ]
