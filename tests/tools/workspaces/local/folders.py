import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

SECRET = "not-for-agents"


def fill(folder, tree):
    """A text becomes a file, and a Path a link to it."""
    for name, what in tree.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(what) if isinstance(what, Path) else path.write_text(what)
    return folder


def contents(folder):
    """What `fill` takes, and None for a folder."""

    def content(path):
        return path.readlink() if path.is_symlink() else None if path.is_dir() else path.read_text()

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*")}


def wait_until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.005)


def nap():
    """A command that sleeps, and that no other process on the machine runs."""
    return f"sleep 40.{int.from_bytes(os.urandom(4))}"


def is_running(command):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline() == command.split():
                return True
    return False
