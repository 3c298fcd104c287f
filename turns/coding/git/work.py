"""A turn's work in its workspace: where it began, and what it has changed since."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tools.base.database import keep_trying
from tools.declaration.context import ToolContext
from tools.toolkits.git.baseline import Baseline
from tools.toolkits.git.changes import Changes
from tools.toolkits.git.checkout import Checkout
from tools.toolkits.git.program import no_programs_from
from tools.toolkits.git.remote import Remote
from tools.toolkits.git.seeding import seeded
from tools.toolkits.git.snapshot import as_found, snapshot
from tools.toolkits.git.store import Store
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Workspace
from tools.workspaces.local.own import folder_named
from tools.workspaces.paths import shown
from turns.models import AgentTurn, ItemStatus
from turns.toolkits.workspace.shared import reading
from turns.workspaces.binding import workspace_of
from turns.workspaces.opening import turn_of


@dataclass(frozen=True)
class Change:
    diff: Changes
    marks: dict[str, str]
    digest: str


@contextmanager
def working(ctx: ToolContext) -> Iterator["Work"]:
    with reading(ctx) as workspace, no_programs_from(workspace.settings.folder):
        yield Work(turn_of(ctx), workspace)


class Work:
    def __init__(self, turn: AgentTurn, workspace: Workspace) -> None:
        self.turn, self.workspace, self.settings = turn, workspace, workspace.settings.git
        self.row = keep_trying(lambda: workspace_of(turn))
        self.store = Store(self.row.store.absolute())

    @cached_property
    def checkout(self) -> Checkout | None:
        folder = self.workspace.settings.folder
        return Checkout.around(folder_named(folder)) if folder else None

    @cached_property
    def remote(self) -> Remote:
        return Remote.destination(self.settings, self.checkout)

    @property
    def base_branch(self) -> str:
        return self.settings.base_branch or self.base.branch

    @cached_property
    def base(self) -> Baseline:
        if found := self.recorded_base():
            return found
        if not (started := self.result_of("git_start")):
            raise WorkspaceError("Call git_start first: it records what the diff starts from.")
        if not (self.checkout and started["was_clean"]):
            raise WorkspaceError("The record of the files at the start was lost. Start again.")
        base = self._committed(started["base_commit"], started["start_branch"])
        base.save(self.store, self.turn.pk.hex)
        return base

    def recorded_base(self) -> Baseline | None:
        """In a seeded workspace each turn starts from the seed, so no change goes unreviewed."""
        if self.row.base_commit:
            return seeded(self.workspace, self.store.folder, self.row.base_commit)
        return Baseline.saved(self.store, self.turn.pk.hex)

    def as_it_is(self) -> Baseline:
        head, branch = (self.checkout.head, self.checkout.branch) if self.checkout else ("", "")
        return as_found(self.workspace, self.store, self._committed(head, branch))

    def change(self) -> Change:
        now = snapshot(self.workspace, self.store, self.base)
        if now.unread:
            raise WorkspaceError(
                f"{shown(now.unread[0])} is too large for a diff (file_bytes). "
                "Remove it, undo its change, or name it in .gitignore."
            )
        diff = Changes(self.store, self.base.tree, now.tree, self.settings.dependency_files)
        marks = {file.path: now.marks.get(file.path, "") for file in diff.files}
        covered = json.dumps([self.base.commit, self.base.tree, now.tree, marks])
        return Change(diff, marks, hashlib.sha256(covered.encode()).hexdigest())

    def commit(self, tree: str, message: str, parent: str = "") -> str:
        author, when = self.settings.author, self.turn.created_at
        return self.store.commit(tree, parent or self.base.commit, message, author, when)

    def result_of(self, tool: str) -> dict[str, Any]:
        """Of the turn's latest call. The journal outlives the store."""
        done = self.turn.items.filter(tool=tool, status=ItemStatus.COMMITTED).order_by("started_at")
        result = item.result if (item := keep_trying(done.last)) else None
        return result if isinstance(result, dict) else {}

    def _committed(self, commit: str, branch: str) -> Baseline:
        Store.made(self.store.folder, like=commit)
        if not self.checkout:
            return Baseline(self.store.tree_of(""), {})
        self.checkout.lend(self.store)
        return self.checkout.as_committed(self.store, commit, branch)
