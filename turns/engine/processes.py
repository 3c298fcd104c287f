"""Names for worker processes, from which another process on the same machine can tell death."""

import functools
import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path

import psutil


@functools.cache
def this_machine() -> str:
    """Differs wherever a process id could mean something else: a reboot, another container."""
    space = ""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        space = f"{boot}{Path('/proc/self/ns/pid').readlink()}"
    return f"{socket.gethostname()[:100]}/{hashlib.sha256(space.encode()).hexdigest()[:8]}"


def process_name(pid: int | None = None) -> str:
    return f"{this_machine()}/{pid or os.getpid()}"


def is_known_dead(name: str) -> bool:
    """False whenever we cannot be sure."""
    machine, _, pid = name.rpartition("/")
    if machine != this_machine():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return not psutil.pid_exists(int(pid))
    except psutil.Error:
        return False
