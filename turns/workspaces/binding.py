"""Which workspace a session has. A task has that of the session in which the work was asked for."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from approvals.rules.spec import matches_any
from tools.base import canonical
from tools.base.errors import suggestion
from tools.base.text import visible
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.settings import WorkspaceSettings
from turns.models import AgentTurn, SessionContext, SessionWorkspace
from turns.workspaces.places import is_shared


def workspace_of(turn: AgentTurn) -> SessionWorkspace:
    """The row. The workspace itself is made when it is first opened."""
    root = turn.session.root or turn.session
    if row := SessionWorkspace.objects.filter(session=root).first():
        return row
    tables, agent = settings.WORKSPACES.items(), root.agent.name
    return bind(root, next((name for name, t in tables if matches_any(agent, t.agents)), ""))


def bind(
    session: SessionContext, name: str, changes: Mapping[str, Any] | None = None
) -> SessionWorkspace:
    """Choose a session's workspace before its first use. An earlier choice stays."""
    chosen = changed_table(name, changes or {})
    defaults = {
        "name": name,
        "changes_text": canonical.dumps(changes or {}),
        "destination": chosen.destination,
        "is_shared": is_shared(chosen),
    }
    return SessionWorkspace.objects.get_or_create(session=session, defaults=defaults)[0]


def settings_of(row: SessionWorkspace) -> WorkspaceSettings:
    """As they are now, so that tighter limits reach the workspaces that exist."""
    chosen = changed_table(row.name, row.changes)
    if chosen.destination != row.destination:
        raise WorkspaceError(
            "The settings now put this session's workspace somewhere else. Start a new session."
        )
    return chosen


def changed_table(name: str, changes: Mapping[str, Any]) -> WorkspaceSettings:
    """A change adds to `deny`, and replaces any other key."""
    if name and name not in settings.WORKSPACES:
        hint = suggestion(name, settings.WORKSPACES)
        raise WorkspaceError(f"The settings have no [workspaces.{visible(name)}].{hint}")
    table: WorkspaceSettings = settings.WORKSPACES.get(name, WorkspaceSettings())
    if not changes:
        return table
    given = table.model_dump(exclude_unset=True) | dict(changes)
    given["deny"] = [*table.deny, *changes.get("deny", [])]
    try:
        return WorkspaceSettings.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise WorkspaceError(f"This session's choices do not fit the settings. {fault}.") from None
