"""A command whose output an SDK streams to us, and which we may have to end or give up on."""

import io
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Event, Thread

from tools.base.text import storable
from tools.workspaces.by_shell.commands import KILLED, TIMED_OUT
from tools.workspaces.errors import Vanished
from tools.workspaces.interface import Ran

PATIENCE_SECONDS = 30.0
"""For word of a command's end, once it should have ended."""


class Ends(io.TextIOBase):
    """Keeps the start and the end of a stream, so that endless output cannot fill our memory."""

    def __init__(self, most: int) -> None:
        self._half = (most + 1) // 2
        self._head, self._tail, self.dropped = bytearray(), bytearray(), 0

    def writable(self) -> bool:
        return True

    def write(self, text: str, /) -> int:
        content, room = text.encode(errors="replace"), self._half - len(self._head)
        self._head += content[:room]
        self._tail += content[room:]
        self.dropped += max(len(self._tail) - self._half, 0)
        del self._tail[: -self._half]
        return len(text)

    def __str__(self) -> str:
        gap = f"\n[{self.dropped} bytes are left out]\n" if self.dropped else ""
        return storable((self._head + gap.encode() + self._tail).decode(errors="ignore"))


class Running:
    def __init__(self, seconds: float, output_bytes: int) -> None:
        self.seconds = seconds
        self.stdout, self.stderr = Ends(output_bytes), Ends(output_bytes)
        self.has_lost_output = False
        self.kill: Callable[[], object] | None = None
        """Set as soon as the service says that the command has started."""

    def watch(self, follow: Callable[[], int], stop: Event | None) -> Ran:
        """`follow` gets its own thread, as both SDKs wait for ever on a silent stream."""
        began, ended = time.monotonic(), _in_a_thread(follow)
        deadline = began + self.seconds + PATIENCE_SECONDS
        while not wait([ended], 0.05).done:
            if stop and stop.is_set():
                deadline = min(deadline, time.monotonic() + PATIENCE_SECONDS)
                if self.kill:
                    stop = None
                    with suppress(Exception):  # It may have just ended. The stream will tell.
                        self.kill()
            if time.monotonic() > deadline:
                raise Vanished("The sandbox never said how the command ended.")
        code = ended.result()
        timed_out = code == KILLED and time.monotonic() - began >= self.seconds
        is_cut = bool(self.stdout.dropped or self.stderr.dropped or self.has_lost_output)
        code = TIMED_OUT if timed_out else code
        return Ran(str(self.stdout), str(self.stderr), code, timed_out, is_cut)


def _in_a_thread(follow: Callable[[], int]) -> Future[int]:
    """A daemon, unlike an executor's: one that we gave up on must not keep the worker alive."""
    ended: Future[int] = Future()

    def run() -> None:
        try:
            ended.set_result(follow())
        except Exception as error:
            ended.set_exception(error)

    Thread(target=run, name="sandbox-command", daemon=True).start()
    return ended
