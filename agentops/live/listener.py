"""The one thread of a web process that hears of commits, for all of its sockets."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from agentops.live.marks import read_marks, with_families, with_sessions
from tools.base.database import UNAVAILABLE, listening, reconnect
from tools.base.text import describe
from turns.engine.events import LIVE_CHANNEL

logger = logging.getLogger(__name__)

WAIT_SECONDS = 1.0
RECONNECT_SECONDS = 1.0

Wake = Callable[[], object]


class Listener:
    """It starts with its first subscriber, as Daphne sends no lifespan events."""

    def __init__(self) -> None:
        self._subscribers: dict[str, list[Wake]] = {}
        self._marks: dict[str, object] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="listener", daemon=True)

    @contextmanager
    def subscription(self, topic: str, wake: Wake) -> Iterator[None]:
        """Call `wake`, on the listener's thread, whenever the topic may have changed."""
        with self._lock:
            self._subscribers.setdefault(topic, []).append(wake)
            if self._thread.ident is None:
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._subscribers[topic].remove(wake)
                if not self._subscribers[topic]:
                    del self._subscribers[topic]

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen()
            except UNAVAILABLE as error:
                logger.warning("Live updates wait for the database. %s", describe(error))
            except Exception:
                logger.exception("The listener failed, and starts again.")
            reconnect()
            self._stopping.wait(RECONNECT_SECONDS)

    def _listen(self) -> None:
        with listening(LIVE_CHANNEL) as wait:
            self._wake(self._topics())  # Nobody heard what was committed before now.
            while not self._stopping.is_set():
                heard = wait(WAIT_SECONDS)
                if heard is None:
                    self._wake(self._changed())
                else:
                    followed = self._topics()
                    self._wake(with_sessions(heard, followed) | with_families(heard, followed))

    def _changed(self) -> list[str]:
        """SQLite tells only that something did. One look here spares every socket its own."""
        before, self._marks = self._marks, read_marks(self._topics())
        return [topic for topic, mark in self._marks.items() if mark != before.get(topic)]

    def _topics(self) -> list[str]:
        with self._lock:
            return list(self._subscribers)

    def _wake(self, topics: Iterable[str]) -> None:
        with self._lock:
            wakes = [wake for topic in topics for wake in self._subscribers.get(topic, ())]
        for wake in wakes:
            wake()


listener = Listener()
