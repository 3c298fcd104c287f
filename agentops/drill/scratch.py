"""A folder that is gone afterwards, however the drill is stopped."""

import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def scratch_home(*, keep: bool) -> Iterator[Path]:
    """Within it, the first signal to stop raises SystemExit, so that every cleanup runs."""
    handlers = {number: signal.getsignal(number) for number in STOPS}
    for number, handler in handlers.items():
        if handler != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _stop)
    home = Path(tempfile.mkdtemp(prefix="agentops-drill-")).resolve()
    try:
        yield home
    finally:
        _ignore_stops()
        if not keep:
            shutil.rmtree(home, ignore_errors=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stop(number: int, _: object) -> None:
    _ignore_stops()  # A second Ctrl+C must not cut the cleanup short.
    raise SystemExit(128 + number)


def _ignore_stops() -> None:
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
