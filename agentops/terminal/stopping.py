"""Why a command stops before its turn has ended: a signal, or its timeout."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    """Signals only leave a note here. An exception could land in a playbook, and fail its turn."""

    def __init__(self, timeout: float | None) -> None:
        self.signals: list[int] = []
        self._patience = 1
        self._deadline = time.monotonic() + (timeout or math.inf)

    @property
    def is_wanted(self) -> bool:
        return bool(self.signals) or time.monotonic() >= self._deadline

    @property
    def is_by_hand(self) -> bool:
        return self.signals[:1] == [signal.SIGINT]

    @property
    def is_urgent(self) -> bool:
        return len(self.signals) > self._patience

    @contextmanager
    def listening(self) -> Iterator[None]:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
            numbers.append(signal.SIGHUP)
        if threading.current_thread() is not threading.main_thread():
            numbers = []
        before = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _note(self, number: int, _frame: object) -> None:
        if number == signal.SIGHUP and self.signals:  # A closing terminal may send two.
            return
        if number == signal.SIGINT and self.is_wanted and not self.signals:
            self._patience = 0  # The timeout was the first wish to stop.
        self.signals.append(number)
        if self.is_urgent:  # The next one kills, even a playbook that never reaches a step.
            signal.signal(number, signal.SIG_DFL)
