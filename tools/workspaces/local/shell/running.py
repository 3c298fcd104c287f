"""Check, confine, start, watch, clean up."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from threading import Event

from tools.base.text import is_storable
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import VARIABLE, Ran
from tools.workspaces.local.denying import LocalDenials
from tools.workspaces.local.shell import bubblewrap
from tools.workspaces.local.shell.job import KILLED, Job
from tools.workspaces.local.shell.warden import Warden
from tools.workspaces.paths import shown
from tools.workspaces.settings import WorkspaceSettings

OFF = 'The shell is off in this workspace, whose settings say shell = "off".'
CLEAN = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
}


def why_no_shell(settings: WorkspaceSettings, root: Path | None = None) -> str:
    if settings.shell != "confined":
        return OFF if settings.shell == "off" else ""
    try:
        bubblewrap.find(root)
    except WorkspaceError as error:
        return str(error)
    return ""


def run(
    root: Path,
    settings: WorkspaceSettings,
    denials: LocalDenials,
    command: str,
    *,
    cwd: str,
    env: Mapping[str, str] | None,
    timeout: float | None,
    stop: Event | None,
) -> Ran:
    """`cwd` is a folder under the root, reached through no link."""
    if settings.shell == "off":
        raise WorkspaceError(OFF)
    given = {**settings.env, **(env or {})}
    _check(command, given)
    if stop and stop.is_set():
        return Ran("", "", KILLED)
    most = settings.command_seconds
    with ExitStack() as stack:
        job = Job(stack, settings, command)
        try:
            if settings.shell == "unconfined":
                scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                variables = _environment(stack.enter_context(scratch), given)
                warden = Warden(stack, root, [], [])
                job.start_unconfined(root / cwd, variables)
            else:
                variables = _environment("/tmp", given)
                confinement = bubblewrap.confine(stack, root, settings, denials, cwd, variables)
                warden = Warden(stack, root, denials.prefixes, confinement.masks.locks)
                job.start_confined(confinement)
            warden.watch(job.victim)
        except OSError as error:
            raise WorkspaceError(f"The command was not run. {error.strerror}.") from None
        return job.finish(most if timeout is None else min(timeout, most), stop or Event())


def _environment(scratch: str, given: Mapping[str, str]) -> dict[str, str]:
    return {**CLEAN, "HOME": scratch, "TMPDIR": scratch, **given}


def _check(command: str, env: Mapping[str, str]) -> None:
    # A zero byte would end one of bubblewrap's arguments, and begin another.
    if not is_storable(command):
        raise WorkspaceError("The command holds a character that no command can.")
    for name, value in env.items():
        if not VARIABLE.fullmatch(name) or not is_storable(value):
            raise WorkspaceError(f"'{shown(name)}' cannot be set in a command's environment.")
