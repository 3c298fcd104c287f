"""Reaching a session's workspace from a tool or a hook, and making it if this is its first use."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from tools.base import clock
from tools.base.database import keep_trying
from tools.base.errors import DeclarationError
from tools.declaration.context import ToolContext
from tools.toolkits.git.seeding import seed
from tools.workspaces.connector import Connector, connector_for
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.interface import Workspace
from turns.engine.labels import labels_in
from turns.engine.processes import is_known_dead, process_name
from turns.models import AgentTurn, PlaceLabel, SessionWorkspace
from turns.workspaces.binding import settings_of, workspace_of

PREPARING_SECONDS = 900
NOTICED_USE = timedelta(minutes=1)


@dataclass(frozen=True)
class Opened:
    turn: AgentTurn
    row: SessionWorkspace
    workspace: Workspace

    @property
    def place(self) -> str:
        return hashlib.sha256(f"{self.row.destination}\n{self.row.handle}".encode()).hexdigest()

    def take_labels(self, ctx: ToolContext) -> None:
        """After reading, so that it also gets those of a write that has just begun."""
        earned = PlaceLabel.objects.filter(place=self.place).values_list("label", flat=True)
        ctx.label(*self.workspace.settings.first_labels, *keep_trying(lambda: list(earned)))

    def give_labels(self, *more: str) -> None:
        """Before writing, so that no file is ever there without them."""
        labels = {*labels_in(self.turn.session_id), *more}
        rows = [PlaceLabel(place=self.place, label=label) for label in sorted(labels)]
        PlaceLabel.objects.bulk_create(rows, ignore_conflicts=True)


def turn_of(ctx: ToolContext) -> AgentTurn:
    turns = AgentTurn.objects.select_related("session__root__agent", "session__agent")
    return keep_trying(lambda: turns.get(pk=ctx.turn_id))


def open_workspace(ctx: ToolContext) -> Opened:
    turn = turn_of(ctx)
    row = keep_trying(lambda: workspace_of(turn))
    if row.removed_at:
        raise WorkspaceError(
            f"This session's workspace was removed on {row.removed_at:%Y-%m-%d}. "
            "Start a new session."
        )
    connector = connector_of(row)
    while not row.ready_at:
        if _claim(row):
            _prepare(row, connector)
        elif ctx.stop.wait(0.2):  # Another of the session's tasks is making it.
            raise Unreachable("The workspace is still being prepared.")
        row.refresh_from_db()
    if clock.now() - row.used_at > NOTICED_USE:
        SessionWorkspace.objects.filter(pk=row.pk).update(used_at=clock.now())
    return Opened(turn, row, connector.attach(row.handle))


def connector_of(row: SessionWorkspace) -> Connector:
    try:
        return connector_for(settings_of(row))
    except DeclarationError as error:
        raise WorkspaceError(str(error)) from None


def _claim(row: SessionWorkspace) -> bool:
    is_held = row.preparing_until and row.preparing_until > clock.now()
    if is_held and not is_known_dead(row.preparer):
        return False
    as_read = SessionWorkspace.objects.filter(
        pk=row.pk, ready_at=None, preparer=row.preparer, preparing_until=row.preparing_until
    )
    until = clock.after(PREPARING_SECONDS)
    return bool(as_read.update(preparer=process_name(), preparing_until=until))


def _prepare(row: SessionWorkspace, connector: Connector) -> None:
    """Any of this may be done twice: nothing has used the workspace yet."""
    own = SessionWorkspace.objects.filter(pk=row.pk)
    try:
        handle = row.handle or connector.create(row.id.hex)
        keep_trying(lambda: own.update(handle=handle))
        has_source = connector.settings.git.repository
        commit = seed(connector.attach(handle), row.store) if has_source else ""
        keep_trying(lambda: own.update(base_commit=commit, ready_at=clock.now()))
    except Vanished as error:
        raise Unreachable(f"The workspace could not be prepared. {error}") from None
    finally:
        keep_trying(lambda: own.update(preparer="", preparing_until=None))
