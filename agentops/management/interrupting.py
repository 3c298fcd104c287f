"""Ending a command as Ctrl+C does, so that its cleanups run. SIGTERM alone would skip them."""

import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

ENDINGS = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interruptible(numbers: Collection[int] = ENDINGS) -> Iterator[None]:
    """Within it, the first of these signals raises KeyboardInterrupt."""

    def interrupt(*_: object) -> None:
        ignore(heard)  # A second one must not cut the cleanup short.
        raise KeyboardInterrupt

    may_listen = threading.current_thread() is threading.main_thread()
    # One that is ignored, as under nohup, stays so.
    heard = [each for each in numbers if may_listen and signal.getsignal(each) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def ignore(numbers: Collection[int]) -> None:
    for number in numbers:
        signal.signal(number, signal.SIG_IGN)
