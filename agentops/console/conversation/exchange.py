"""One turn of a conversation. Only `Entry.words` and `reply` are the agent's; the rest is rows."""

import json
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from approvals.models import ApprovalRequest
from tools.base.secrets import masked
from tools.declaration.files import files_in
from turns.models import (
    AgentKind,
    AgentPlanItem,
    AgentTurn,
    Artifact,
    ItemKind,
    ItemStatus,
    Question,
)
from turns.models.item import WAITS

LONGEST_UNFOLDED = 3
BEGUN = (ItemStatus.COMMITTED, ItemStatus.IN_DOUBT, ItemStatus.RUNNING)


@dataclass(frozen=True)
class Entry:
    """A step. It has its `request` and its `question` only for those who may open them."""

    item: AgentPlanItem
    stored_reply: str
    request: ApprovalRequest | None
    question: Question | None
    deciders: list[str]

    @property
    def words(self) -> str:
        return masked(json.loads(self.stored_reply)["text"]) if self.stored_reply else ""

    @property
    def is_waiting(self) -> bool:
        return self.item.kind in WAITS and self.item.status == ItemStatus.PLANNED

    @property
    def is_routine(self) -> bool:
        """A read that went well."""
        is_read = self.item.kind == ItemKind.TOOL and not self.item.writes
        return is_read and self.item.status == ItemStatus.COMMITTED and not self.item.error


@dataclass(frozen=True)
class Run:
    entries: list[Entry]
    is_folded: bool


@dataclass(frozen=True)
class Exchange:
    turn: AgentTurn
    entries: list[Entry] = field(default_factory=list)
    attachments: list[Artifact] = field(default_factory=list)

    @property
    def answers(self) -> dict[str, Any]:
        """The form's fields, less those that hold only files, which are listed apart."""
        given = self.turn.input.items()
        return {name: value for name, value in given if not _is_only_files(value)}

    @property
    def draft(self) -> str:
        return masked(self.turn.draft.text) if hasattr(self.turn, "draft") else ""

    @property
    def reply(self) -> str:
        """A playbook's. A model's is its last entry."""
        is_playbook = self.turn.version.kind == AgentKind.PLAYBOOK
        return masked(self.turn.output_text) if is_playbook else ""

    @property
    def runs(self) -> list[Run]:
        """Many reads in a row fold into one line."""
        groups = groupby(self.entries, lambda entry: entry.is_routine)
        runs = ((list(entries), is_routine) for is_routine, entries in groups)
        return [Run(each, routine and len(each) > LONGEST_UNFOLDED) for each, routine in runs]

    @property
    def changes(self) -> list[Entry]:
        """The writes that happened, or may have."""
        return [each for each in self.entries if each.item.writes and each.item.status in BEGUN]

    @property
    def not_done(self) -> list[Entry]:
        writes = (each for each in self.entries if each.item.writes)
        return [each for each in writes if each.item.is_settled and each.item.status not in BEGUN]


def _is_only_files(value: Any) -> bool:
    paths = [path for path, _ in files_in(value)]
    if isinstance(value, list) and value:
        return paths == [(at,) for at in range(len(value))]
    return paths == [()]
