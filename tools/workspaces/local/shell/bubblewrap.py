"""Finding a bubblewrap that works, and its command line."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.denying import LocalDenials, beyond_agents, real
from tools.workspaces.local.shell import kernel
from tools.workspaces.local.shell.devices import own_devices
from tools.workspaces.local.shell.masks import Masks
from tools.workspaces.local.shell.view import HOSTS, seen_at, system_mounts, view_for
from tools.workspaces.paths import shown
from tools.workspaces.settings import WorkspaceSettings

ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--new-session", "--die-with-parent", "--hostname", "workspace", "--clearenv"),
)
OR_ELSE = 'Or set shell = "unconfined" for the workspace, and approve each command.'

_working: set[Path] = set()


@dataclass(frozen=True)
class Confinement:
    command: list[str]
    descriptors: list[int]
    masks: Masks
    scaffolding: ExitStack
    """Needed only until bubblewrap has made its mounts."""


def find(root: Path | None) -> Path:
    """A failure is not remembered, so that mending it needs no restart."""
    if sys.platform != "linux":
        raise WorkspaceError(
            f"The shell is off: bubblewrap needs Linux. Use a remote workspace. {OR_ELSE}"
        )
    fault = ""
    for program in _candidates(root):
        if program in _working or not (fault := _fault_of(program)):
            _working.add(program)
            return program
    if fault:
        raise WorkspaceError(
            f"The shell is off: bubblewrap does not work here ({shown(fault)}). It needs version "
            f"0.8 or later, and user namespaces: see docs/confinement.md. {OR_ELSE}"
        )
    raise WorkspaceError(
        "The shell is off: bubblewrap (bwrap) is not installed. Run `apt install bubblewrap` or "
        f"`conda install -c conda-forge bubblewrap`. {OR_ELSE}"
    )


def confine(
    stack: ExitStack,
    root: Path,
    settings: WorkspaceSettings,
    denials: LocalDenials,
    cwd: str,
    env: Mapping[str, str],
) -> Confinement:
    program, top = find(root), seen_at(root, settings)
    view = view_for(root, settings, denials.own)
    masks = Masks(stack, root, top, denials)
    scaffolding = stack.enter_context(ExitStack())
    options = [*ISOLATION, *view.mounts, *own_devices(scaffolding)]
    descriptors = list(masks.descriptors)
    if settings.network:
        options.append("--share-net")
    else:
        descriptors.append(hosts := _in_memory(stack, HOSTS))
        options += ["--ro-bind-data", str(hosts), "/etc/hosts"]
    options += [*masks.arguments, *view.seals, "--chdir", str(top / cwd)]
    # Bubblewrap itself runs with none of these, or LD_PRELOAD would run code outside.
    options += [part for pair in env.items() for part in ("--setenv", *pair)]
    listed = _in_memory(stack, b"".join(os.fsencode(each) + b"\0" for each in options))
    command = [str(program), "--args", str(listed)]
    return Confinement(command, [*descriptors, listed], masks, scaffolding)


def _in_memory(stack: ExitStack, content: bytes) -> int:
    descriptor = kernel.file_in_memory()
    stack.callback(os.close, descriptor)
    os.pwrite(descriptor, content, 0)
    return descriptor


def _candidates(root: Path | None) -> list[Path]:
    """The system's first, and none that an agent could have written."""
    named = (Path(each, "bwrap") for each in os.get_exec_path() if each.startswith("/"))
    found = [real(each) for each in beyond_agents(named, root) if os.access(each, os.X_OK)]
    return sorted(dict.fromkeys(found), key=lambda program: not program.is_relative_to("/usr"))


def _fault_of(program: Path) -> str:
    with ExitStack() as stack:
        stack.callback(os.close, folder := os.open("/usr", os.O_PATH))
        mounts = ["--proc", "/proc", "--dev", "/dev", "--size", "4096", "--tmpfs", "/scratch"]
        mounts += ["--ro-bind-fd", str(folder), "/bound", *system_mounts()]
        command = [str(program), *ISOLATION, *mounts, "/bin/sh", "-c", ":"]
        try:
            tried = subprocess.run(
                command, env={}, capture_output=True, timeout=20, pass_fds=[folder], check=False
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"it did not run: {type(error).__name__}"
    if not tried.returncode:
        return ""
    return tried.stderr.decode(errors="replace").strip() or f"exit code {tried.returncode}"
