"""One operation on a connection of its own. A kept one would blur "not sent" with "not answered".

`http.client` follows no redirect, reads no proxy variable and never sends twice.
"""

import http.client
import json
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from threading import Event, Thread
from typing import Any
from urllib.parse import urlsplit

from tools.base.limits import MB
from tools.base.text import shorten, storable
from tools.base.unreachable import why_unreachable
from tools.workspaces.errors import Denied, Missing, Unreachable, Vanished, WorkspaceError

CONNECT_SECONDS = 15
PARTING_SECONDS = 2.0
LARGEST_ANSWER = 128 * MB
FAILURES = (OSError, http.client.HTTPException, UnicodeError)
KINDS = {"missing": Missing, "denied": Denied}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    content: bytes


@dataclass(frozen=True)
class Wire:
    url: str
    token: str = field(repr=False)

    def send(
        self,
        request: Mapping[str, Any],
        headers: Mapping[str, str],
        seconds: float,
        stop: Event | None = None,
    ) -> Reply:
        stop, body = stop or Event(), json.dumps(request).encode()
        deadline = time.monotonic() + seconds
        with closing(self._connect()) as connection:
            if stop.is_set():
                raise WorkspaceError("It was stopped before it was sent to the sandbox.")
            try:
                with _watched(connection.sock, deadline, stop):
                    return self._exchange(connection, body, headers)
            except FAILURES:
                if stop.is_set():
                    why = "We hung up on the sandbox, as the operation was stopped."
                elif time.monotonic() >= deadline:
                    why = "The sandbox took the operation, and did not answer in time."
                else:
                    why = "The connection to the sandbox was lost before it had answered."
                raise Vanished(why) from None

    def result_of(self, reply: Reply) -> Any:
        try:
            value = json.loads(reply.content)
        except (ValueError, RecursionError):
            if 200 <= reply.status < 300:
                raise Vanished("The sandbox's answer is not JSON. Check its url.") from None
            value = None
        if 200 <= reply.status < 300:
            return value
        error = value.get("error") if isinstance(value, dict) else None
        raise self._failure(reply, error if isinstance(error, dict) else {})

    def _connect(self) -> http.client.HTTPConnection:
        parts = urlsplit(self.url)
        is_secure = parts.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        connection = kind(parts.netloc, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
        except FAILURES as error:
            connection.close()
            raise Unreachable(f"The sandbox cannot be reached. {why_unreachable(error)}") from None
        connection.sock.settimeout(None)
        return connection

    def _exchange(
        self, connection: http.client.HTTPConnection, body: bytes, more: Mapping[str, str]
    ) -> Reply:
        parts = urlsplit(self.url)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        headers = {"Content-Type": "application/json", "User-Agent": "agentops-console", **more}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        with suppress(ConnectionError):  # It may have refused us without reading it all.
            connection.request("POST", target, body, headers)
        with connection.getresponse() as response:
            content = response.read(LARGEST_ANSWER + 1)
            if len(content) > LARGEST_ANSWER:
                raise Vanished("The sandbox's answer is too large to read.")
            if response.length:
                raise http.client.IncompleteRead(b"")
        return Reply(response.status, response.headers, content)

    def _failure(self, reply: Reply, error: dict[str, Any]) -> Exception:
        status, said = reply.status, str(error.get("message") or "")
        said = shorten(storable(said.replace(self.token, "[token]") if self.token else said), 1000)
        told = f"The sandbox answered with status {status}. {said}".strip()
        if kind := KINDS.get(str(error.get("code"))) if 400 <= status < 500 else None:
            return kind(said)
        if status == HTTPStatus.UNAUTHORIZED:
            return WorkspaceError("The sandbox refused the token. Check token_env or token_file.")
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return Unreachable(told)
        # Either of these two can follow work that was done.
        if status in (HTTPStatus.SEE_OTHER, HTTPStatus.REQUEST_TIMEOUT) or not 300 <= status < 500:
            return Vanished(told)
        if status < 400:
            return WorkspaceError("The sandbox redirects, and we follow none. Correct its url.")
        return WorkspaceError(told)


@contextmanager
def _watched(link: socket.socket, deadline: float, stop: Event) -> Iterator[None]:
    """Hang up at the deadline or on `stop`, which wakes the thread that is waiting."""
    done = Event()

    def watch() -> None:
        while not stop.is_set() and time.monotonic() < deadline:
            if done.wait(0.05):
                return
        with suppress(OSError):
            if stop.is_set():  # Our own server then ends the command, and says how far it came.
                twin.shutdown(socket.SHUT_WR)
                done.wait(PARTING_SECONDS)
            twin.shutdown(socket.SHUT_RDWR)

    # A descriptor of its own, beneath TLS, which `http.client` cannot close meanwhile.
    with socket.fromfd(link.fileno(), link.family, link.type) as twin:
        (watcher := Thread(target=watch, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
