"""One `agentops` command, run by another."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from agentops.management import lifeline

# Without -P the current folder is importable, and a `tools/` there would shadow ours.
COMMAND = [sys.executable, "-P", "-m", "agentops"]


class Child:
    """It has a session of its own, so it gets the signals that we pass on and not a terminal's."""

    def __init__(self, name: str, *arguments: str) -> None:
        self.name = name
        theirs, self._lifeline = os.pipe()
        self._process = subprocess.Popen(
            [*COMMAND, name, *arguments],
            env={**os.environ, lifeline.VARIABLE: str(theirs), "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs],
            start_new_session=True,
        )
        os.close(theirs)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def is_gone(self) -> bool:
        """A child that crashed may have left processes that are still finishing a step."""
        return self.has_ended and (self._process.returncode == 0 or not self._has_survivors())

    @property
    def ending(self) -> str:
        status = self._process.returncode
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        """End it and all that it started."""
        # While a group has members its id cannot go to another process.
        if not self.has_ended or self._has_survivors():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _has_survivors(self) -> bool:
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                is_ours = os.getpgid(process.pid) == self._process.pid
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    return True
        return False
