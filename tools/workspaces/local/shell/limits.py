"""Memory and processes. The kernel limits each process, and we watch their sum."""

import os
import re
from contextlib import suppress

import psutil

from tools.base.limits import MB
from tools.workspaces.settings import WorkspaceSettings

OURS = 2
"""Bubblewrap's own processes."""


def ulimits(settings: WorkspaceSettings) -> str:
    """For `sh`. Not the address space, of which Java, Go and Node reserve more than they use."""
    lines = ["ulimit -c 0", f"ulimit -d {settings.memory_mb * 1024}"]
    if settings.shell == "confined" and _counts_by_namespace():
        most = settings.processes + 1
        lines.append(f"ulimit -u {most} || ulimit -p {most}")  # Dash has its own letter.
    return f"{{ {'; '.join(lines)}; }} 2>/dev/null"


def excess(leader: int, settings: WorkspaceSettings) -> str:
    """Which limit the command is over, if any. The kernel's limit on processes spares root."""
    members = _members(leader)
    threads = resident = 0
    for each in members:
        with suppress(psutil.Error):
            threads += each.num_threads()
            resident += each.memory_info().rss
    if threads > settings.processes + (OURS if settings.shell == "confined" else 0):
        return f"it ran more than {settings.processes:,} processes and threads"
    most = settings.memory_mb * MB
    if resident > most and sum(map(_share_of_memory, members)) > most:
        return f"it used more than {settings.memory_mb:,} MB of memory"
    return ""


def _members(leader: int) -> set[psutil.Process]:
    members = set()
    with suppress(psutil.Error):
        members.update(psutil.Process(leader).children(recursive=True))
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getpgid(pid) == leader:
                members.add(psutil.Process(pid))
    return members


def _share_of_memory(process: psutil.Process) -> int:
    """Dearer to ask for, but pages that forks share count once."""
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _counts_by_namespace() -> bool:
    """Before Linux 5.14, the limit counted every process of the user."""
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14)
