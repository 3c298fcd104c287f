"""One turn of a conversation. Only `Entry.words` and `reply` are the agent's; the rest is rows."""

from dataclasses import dataclass, field
from functools import cached_property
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
from turns.models.item import MAY_HAVE_ACTED, WAITS
from turns.reports.replies import StoredReply, structured_output
from turns.reports.tree import Tree

LONGEST_UNFOLDED = 3


@dataclass(frozen=True)
class Entry:
    """A step. It has its `request` and its `question` only for those who may open them."""

    item: AgentPlanItem
    stored_reply: str
    request: ApprovalRequest | None
    question: Question | None
    deciders: list[str]
    task: Tree | None = None
    """The task that it started."""

    @cached_property
    def reply(self) -> StoredReply:
        return StoredReply.of(self.stored_reply)

    @property
    def words(self) -> str:
        """A compaction's summary is said to nobody, so it is not among them."""
        return masked(self.reply.text) if self.item.kind == ItemKind.MODEL else ""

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
    tree: Tree
    entries: list[Entry] = field(default_factory=list)
    attachments: list[Artifact] = field(default_factory=list)
    later_files: list[Artifact] = field(default_factory=list)
    """Those that a step made, or that came with an answer or an edit."""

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
        return masked(self.turn.output_text) if self.turn.kind == AgentKind.PLAYBOOK else ""

    @property
    def structure(self) -> Any:
        return structured_output(self.turn)

    @property
    def runs(self) -> list[Run]:
        """Many reads in a row fold into one line, and so do many tasks."""
        groups = groupby(self.entries, lambda entry: (entry.is_routine, entry.task is not None))
        runs = ((list(entries), any(foldable)) for foldable, entries in groups)
        return [Run(each, may_fold and len(each) > LONGEST_UNFOLDED) for each, may_fold in runs]

    @property
    def changes(self) -> list[Entry]:
        """The writes that happened, or may have. Its tasks' too."""
        return [each for each in self._writes if each.item.status in MAY_HAVE_ACTED]

    @property
    def not_done(self) -> list[Entry]:
        settled = (each for each in self._writes if each.item.is_settled)
        return [each for each in settled if each.item.status not in MAY_HAVE_ACTED]

    @property
    def _writes(self) -> list[Entry]:
        below = (item for task in self.tree.tasks for item in task.writes)
        own = (each for each in self.entries if each.item.writes)
        return [*own, *(Entry(item, "", None, None, []) for item in below)]


def _is_only_files(value: Any) -> bool:
    paths = [path for path, _ in files_in(value)]
    if isinstance(value, list) and value:
        return paths == [(at,) for at in range(len(value))]
    return paths == [()]
