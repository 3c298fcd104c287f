"""How a child of `up` learns that `up` is gone, even if it was killed with no time to say so.

`up` holds the writing end of a pipe and never writes. The kernel closes that end when `up` dies,
and sends the child SIGIO. A watching thread would do too, but the worker forks.
"""

import fcntl
import os
import select
import signal

VARIABLE = "AGENTOPS_LIFELINE"


def follow_parent() -> None:
    """Send this process one SIGTERM once its `up` is gone. Without an `up`, do nothing."""
    if not (inherited := os.environ.pop(VARIABLE, "")):
        return
    pipe = int(inherited)
    os.set_inheritable(pipe, False)
    signal.signal(signal.SIGIO, _stop)
    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([pipe], [], [], 0)[0]:  # It died while this process was starting.
        _stop()


def _stop(*_: object) -> None:
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # A second SIGTERM would mean "stop at once".
    os.kill(os.getpid(), signal.SIGTERM)
