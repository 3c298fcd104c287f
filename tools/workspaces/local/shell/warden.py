"""A small process that cleans up after a command if the worker is killed meanwhile."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from tools.workspaces.local.shell import placeholders

# Its input ends only when we die. It keeps our locks until the command's processes are gone.
SCRIPT = """
if read -r victim; then
    read -r _
    kill -s KILL -- "$victim"
    [ $# -gt 0 ] || exit
    for _ in $(seq 100); do sleep 0.1; grep -q '^State:.[^Z]' "/proc/$victim/status" || break; done
fi
exec "$@"
"""


class Warden:
    def __init__(self, stack: ExitStack, root: Path, prefixes: list[str], locks: list[int]) -> None:
        sweep = [sys.executable, "-I", "-S", placeholders.__file__, str(root), *prefixes]
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", SCRIPT, "warden", *(sweep if locks else [])],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": "/usr/bin:/bin"},
            pass_fds=locks,
            start_new_session=True,
        )
        stack.enter_context(self._process)
        stack.callback(self._process.kill)

    def watch(self, victim: int) -> None:
        """A negative one is a process group."""
        cast(IO[bytes], self._process.stdin).write(b"%d\n" % victim)
