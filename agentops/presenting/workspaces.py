"""A workspace as one person may see it. The pages and the API show the same."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from approvals.models import User
from tools.workspaces.settings import LOCAL, REMOTE, WorkspaceSettings
from turns.models import AgentTurn, PlaceLabel, SessionWorkspace
from turns.models.workspace import WorkspaceStatus
from turns.retention.workspaces import may_be_abandoned
from turns.workspaces.lifetime import ends_at, table_of

TONES = {
    WorkspaceStatus.PREPARING: "queued",
    WorkspaceStatus.READY: "alive",
    WorkspaceStatus.REMOVING: "waiting",
    WorkspaceStatus.REMOVED: "removed",
}


@dataclass(frozen=True)
class Row:
    workspace: SessionWorkspace
    table: WorkspaceSettings | None
    labels: list[str]
    is_operated: bool
    """Only its operators are told of folders, addresses, machines and their errors."""

    @property
    def address(self) -> str | None:
        return self.workspace.address if self.is_operated else None

    @property
    def machine(self) -> str | None:
        return self.workspace.machine if self.is_operated else None

    @property
    def problem(self) -> str | None:
        return self.workspace.problem if self.is_operated else None

    @property
    def ends_at(self) -> datetime | None:
        return ends_at(self.workspace)

    @property
    def may_abandon(self) -> bool:
        return self.is_operated and may_be_abandoned(self.workspace)

    @property
    def place_in_words(self) -> str:
        kind = self.workspace.kind
        if kind == LOCAL:
            return _("Shared folder") if self.workspace.is_shared else _("Own folder")
        if kind == REMOTE:
            return _("Remote sandbox")
        return _("Sandbox at %(connector)s") % {"connector": kind} if kind else _("Erased")

    @property
    def standing(self) -> tuple[str, str]:
        """For its badge."""
        if self.workspace.is_abandoned:
            return "flagged", _("Given up")
        if self.workspace.failures:
            return "failed", _("Removal failed")
        return TONES[self.workspace.status], str(self.workspace.status.label)


def rows_of(workspaces: Sequence[SessionWorkspace], user: User) -> list[Row]:
    earned: dict[str, set[str]] = defaultdict(set)
    for each in PlaceLabel.objects.filter(place__in={row.place for row in workspaces}):
        earned[each.place].add(each.label)
    listed = SessionWorkspace.objects.filter(pk__in=[row.pk for row in workspaces])
    operated: set[UUID] = set(listed.operated_by(user).values_list("pk", flat=True))
    rows = []
    for row in workspaces:
        table = None if row.removed_at else table_of(row)
        labels = [] if row.removed_at else [*earned[row.place], *_first_labels(table)]
        rows.append(Row(row, table, sorted(set(labels)), row.pk in operated))
    return rows


def row_of_turn(turn: AgentTurn, user: User) -> Row | None:
    """The caller has checked that the user may see the turn."""
    its = SessionWorkspace.objects.filter(session=turn.session.root_id or turn.session_id)
    found = list(its.select_related("session__agent"))
    return rows_of(found, user)[0] if found else None


def _first_labels(table: WorkspaceSettings | None) -> list[str]:
    return table.first_labels if table else []
