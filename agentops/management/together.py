"""`web` and `worker` as one: they start together, and neither runs on without the other."""

import http.client
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from django.conf import settings
from django.core.management import CommandError

from agentops.management.child import Child

POLL_SECONDS = 0.1
GRACE_SECONDS = 10  # On top of the time that the worker gives its running steps.
WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def run_together(host: str, port: int, *, when_serving: Callable[[], None]) -> None:
    """Return once a signal has stopped both. If one ends by itself, stop the other and raise."""
    wish = _WishToStop()
    with ExitStack() as cleanup:
        web = Child("web", f"--host={host}", f"--port={port}")
        cleanup.callback(web.kill)
        worker = Child("worker")
        cleanup.callback(worker.kill)

        def is_over() -> bool:
            return bool(wish.times) or web.has_ended or worker.has_ended

        _wait_until(lambda: is_over() or _is_serving(host, port))
        if not is_over():
            when_serving()
        _wait_until(is_over)
        died = [] if wish.times else [child for child in (web, worker) if child.has_ended]
        _stop(web, worker, wish)
    if died:
        raise CommandError(f"The {died[0].name} process {died[0].ending}, so all was stopped.")


def reachable(host: str) -> str:
    """The address at which this machine finds a server that listens on `host`."""
    return WILDCARDS.get(host, host)


class _WishToStop:
    def __init__(self) -> None:
        self.times = 0
        signal.signal(signal.SIGINT, self._insist)
        signal.signal(signal.SIGTERM, self._insist)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.SIGHUP, self._hang_up)

    def _insist(self, *_: object) -> None:
        self.times += 1

    def _hang_up(self, *_: object) -> None:
        # A closing terminal may send two, and nobody meant "at once" by that.
        self.times = max(self.times, 1)


def _stop(web: Child, worker: Child, wish: _WishToStop) -> None:
    deadline = time.monotonic() + settings.WORKERS.drain_seconds + GRACE_SECONDS

    def is_done() -> bool:
        return (web.is_gone and worker.is_gone) or time.monotonic() > deadline

    web.ask_to_stop()
    worker.ask_to_stop()
    time.sleep(POLL_SECONDS)  # Two signals sent back to back can arrive as one.
    _wait_until(lambda: is_done() or wish.times > 1)
    # Told twice, the worker kills its running steps and records that it did.
    worker.ask_to_stop()
    _wait_until(lambda: is_done() or worker.has_ended or wish.times > 2)


def _is_serving(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(reachable(host), port, timeout=1)
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    return False


def _wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(POLL_SECONDS)
