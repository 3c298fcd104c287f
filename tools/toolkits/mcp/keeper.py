"""Runs a server, and kills it with all that it began once the process that asked for it is gone.

A killed worker closes the server's input, but a server that is busy or careless lives on, and
could act after we have declared the attempt over. The SDK starts this script as the leader of a
new process group. It imports nothing of ours, so that it starts at once.

    python -I -S keeper.py OWNER_PID COMMAND...
"""

import os
import signal
import sys
import time

GLANCE_SECONDS = 0.1


def keep(owner: int, command: list[str]) -> None:
    try:
        usual = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and a child would too.
        server = os.posix_spawn(command[0], command, os.environ, setsigdef=usual)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be started: {error.strerror}")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The group's, which is meant for the server.
    os.close(0)
    os.close(1)  # Or the owner would not see the server's end of the pipe close.
    while os.getppid() == owner and os.waitpid(server, os.WNOHANG)[0] == 0:
        time.sleep(GLANCE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
