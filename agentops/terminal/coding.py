"""Where `agentops code` works, and where it leaves its files."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from agentops.home.loading import as_agent
from agentops.home.location import VARIABLE
from agentops.terminal.asking import asker, version_for
from approvals.rules.changing import lock_book
from approvals.rules.spec import matches_any
from tools.base.errors import Conflict, Invalid, suggestion
from tools.base.paths import expanded
from tools.base.text import is_storable, visible
from tools.workspaces.local.own import HOME_FOLDERS, SETTINGS_FILE
from tools.workspaces.settings import LOCAL
from turns.actions.publish import publish
from turns.actions.submit import Submission, submit
from turns.coding.artifacts import FILES, content_of, kept
from turns.coding.job import NAME, SOURCE, FromTerminal
from turns.coding.record import Record
from turns.models import Agent, AgentTurn
from turns.planners.playbook.declaration import loaded_playbooks


def ask_for_code(values: Mapping[str, Any], username: str) -> Submission:
    user = asker(username)
    with transaction.atomic():
        lock_book()  # Until it has a turn, another process's start would retire the agent.
        if Agent.objects.filter(name=NAME).exclude(source=SOURCE).exists():
            raise Conflict(_("This home has its own agent named coding. Use another home."))
        publish(as_agent(loaded_playbooks[NAME], SOURCE))
        version_for(NAME, user)
        key = f"code-{uuid.uuid4().hex[:16]}"
        return submit(NAME, session_key=key, requester=user, input=FromTerminal(values))


def check_home() -> None:
    """A repository's own toolkits/ would be run outside the sandbox, and its locale/ be hidden."""
    if os.environ.get(VARIABLE) or (settings.HOME / SETTINGS_FILE).is_file():
        return
    if taken := [f"{name}/" for name in HOME_FOLDERS if (settings.HOME / name).is_dir()]:
        message = _(
            "This folder would be the home, which would take %(names)s for its own. Set "
            "AGENTOPS_HOME to a folder outside the repository, or to . if this is a home."
        )
        raise Invalid(message % {"names": ", ".join(taken)})


def place_of(given: str) -> dict[str, str]:
    """A table's name comes first. Write ./NAME for a folder of the same name."""
    if given in settings.WORKSPACES:
        return {"workspace": given, "folder": ""}
    folder = expanded(given).resolve() if given and is_storable(given) else None
    if folder is None or not folder.is_dir():
        message = _("'%(name)s' is neither a folder nor the name of a [workspaces] table.")
        raise Invalid(message % {"name": visible(given)} + suggestion(given, settings.WORKSPACES))
    return {"workspace": _table_for(folder), "folder": str(folder)}


def check_out(out: str, values: Mapping[str, Any]) -> None:
    """Before any work. Files in the workspace would join the diff, and void its approval."""
    folder = expanded(out).resolve()
    worked_in = values.get("folder") or _folder_of(values["workspace"])
    if worked_in and folder.is_relative_to(worked_in) and not folder.is_relative_to(settings.VAR):
        raise Invalid(_("--out is inside the workspace, and would join the diff. Move it."))
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise Invalid(_("--out must be a folder that you can write to."))


def write_artifacts(record: Record, out: str) -> Path:
    folder = expanded(out).resolve() if out else _default_out(record.turn)
    kept(record)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            (folder / name).write_bytes(content_of(record, name))
    except OSError as error:
        message = _("Cannot write to %(folder)s: %(cause)s. Use --turn %(turn)s with a new --out.")
        names = {"folder": folder, "cause": error.strerror, "turn": record.turn.reference}
        raise Invalid(message % names, code="out_unwritable") from None
    return folder


def _default_out(turn: AgentTurn) -> Path:
    var: Path = settings.VAR
    return var / "coding" / turn.reference


def _folder_of(name: str) -> Path | None:
    table = settings.WORKSPACES.get(name)
    if not (table and table.folder):
        return None
    return Path(settings.HOME, expanded(table.folder)).resolve()


def _table_for(folder: Path) -> str:
    """The one that has this folder, or else a plain local one that names the agent."""
    tables = settings.WORKSPACES
    own = (name for name in tables if _folder_of(name) == folder)
    general = (
        name
        for name, table in tables.items()
        if table.kind == LOCAL and not (table.folder or table.git.repository)
        if matches_any(NAME, table.agents)
    )
    return str(next(own, "") or next(general, ""))
