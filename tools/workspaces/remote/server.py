"""A folder, served over the remote protocol, with a thread for each request."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer

from tools.base.limits import MB
from tools.workspaces.remote.handler import Handler, Refusal
from tools.workspaces.settings import WorkspaceSettings

AT_ONCE = 32
OUTPUT_BYTES = 48 * MB
"""Our client reads files as a command's output. For other commands it asks for less."""
CLOSING_SECONDS = 40


class SandboxServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(
        self,
        address: tuple[str, int],
        root: Path,
        token: str,
        settings: WorkspaceSettings,
        *,
        at_once: int = AT_ONCE,
    ) -> None:
        self.root, self.token, self.settings = root.resolve(), token, settings
        self.is_closing = False
        self._places = threading.BoundedSemaphore(at_once)
        self._working: set[threading.Event] = set()
        self._change = threading.Condition()
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's would also look our name up, which can hang.

    @property
    def largest_body(self) -> int:
        """Room for the largest file in base64."""
        return max(2 * self.settings.file_bytes, 8 * MB)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Give it back before answering, or the client's next request may find it taken."""
        if not self._places.acquire(blocking=False):
            raise Refusal(429, "The sandbox is busy. Nothing was done. Try again.")
        try:
            yield
        finally:
            self._places.release()

    @contextmanager
    def working(self) -> Iterator[threading.Event]:
        """Closing sets the event, and waits for the block."""
        stop = threading.Event()
        with self._change:
            if self.is_closing:
                raise Refusal(429, "The sandbox is closing. Nothing was done. Try again.")
            self._working.add(stop)
        try:
            yield stop
        finally:
            with self._change:
                self._working.remove(stop)
                self._change.notify_all()

    def server_close(self) -> None:
        """Stop listening, end the commands, and let the other operations finish."""
        with self._change:
            self.is_closing = True
            with suppress(OSError):  # A forked child's copy would go on taking connections.
                self.socket.shutdown(socket.SHUT_RDWR)
            super().server_close()
            for stop in self._working:
                stop.set()
            self._change.wait_for(lambda: not self._working, CLOSING_SECONDS)
