"""A small process that cleans up after a command if the worker is killed meanwhile."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.workspaces.local.shell import placeholders

# Its input ends only when we die. It keeps our locks until the command's processes are gone.
SCRIPT = """
read -r _
victim=$1; shift
kill -s KILL -- "$victim"
[ $# -gt 0 ] || exit
for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 0.2; kill -s 0 -- "$victim" || break; done
exec "$@"
"""


@contextmanager
def watching(victim: int, root: Path, prefixes: list[str], locks: list[int]) -> Iterator[None]:
    """A negative `victim` is a process group."""
    sweep = [sys.executable, "-I", "-S", placeholders.__file__, str(root), *prefixes]
    with subprocess.Popen(
        ["/bin/sh", "-c", SCRIPT, "warden", str(victim), *(sweep if locks else [])],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": "/usr/bin:/bin"},
        pass_fds=locks,
        start_new_session=True,
    ) as warden:
        try:
            yield
        finally:
            warden.kill()
