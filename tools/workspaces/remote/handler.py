"""One request: the token, the size, the JSON, the operation. A 4xx means that nothing was done."""

import hmac
import json
import logging
import selectors
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from tools.base.limits import KB
from tools.base.text import shorten
from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.local.workspace import PartlyRemoved
from tools.workspaces.remote.protocol import DENIED, NARROWING, OPERATION, Exec, Narrowing
from tools.workspaces.remote.served import Served

if TYPE_CHECKING:
    from tools.workspaces.remote.server import SandboxServer

logger = logging.getLogger(__name__)

LINGER_SECONDS = 2


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: str = "") -> None:
        self.status = status
        self.body = {"error": {"message": message, **({"code": code} if code else {})}}


class Handler(BaseHTTPRequestHandler):
    server: "SandboxServer"
    protocol_version = default_request_version = "HTTP/1.1"
    timeout = 30
    """For each read or write of the connection."""
    disable_nagle_algorithm = True
    _denied: list[str] | None = None

    def do_POST(self) -> None:
        try:
            self._check_token()
            length = self._length()
            with self.server.working() as stop:
                with self.server.place():
                    status, value = self._outcome(self._body(length), stop)
                self._answer(status, value)
        except Refusal as refusal:
            self._refuse(refusal)

    def handle(self) -> None:
        with suppress(OSError):  # The client has gone.
            self.handle_one_request()

    def handle_expect_100(self) -> bool:
        return True  # Not before the token has been checked.

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """For what the base class refuses: other methods, and what is not HTTP."""
        status = {501: 405, 505: 400}.get(code, code)
        self._refuse(Refusal(status, "Send one HTTP POST for each operation, with a JSON body."))

    def log_message(self, format: str, *args: Any) -> None:
        """Every request line is the same."""

    def _check_token(self) -> None:
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(), self.server.token.encode())
        if not (is_right and scheme.lower() == "bearer"):
            raise Refusal(401, "Send the sandbox's token, as Authorization: Bearer TOKEN.")

    def _length(self) -> int:
        length, most = self.headers.get("Content-Length", ""), self.server.largest_body
        if "Transfer-Encoding" in self.headers or not (length.isascii() and length.isdigit()):
            raise Refusal(411, "Send the body with its Content-Length.")
        if len(length) > 18 or int(length) > most:
            raise Refusal(413, f"The body is larger than {most:,} bytes.")
        return int(length)

    def _body(self, length: int) -> bytes:
        if self.headers.get("Expect", "").lower() == "100-continue":
            super().handle_expect_100()
        if len(body := self.rfile.read(length)) < length:
            raise Refusal(400, "The body is shorter than its Content-Length.")
        return body

    def _outcome(self, body: bytes, stop: Event) -> tuple[int, object]:
        try:
            return 200, self._perform(body, stop)
        except Refusal as error:
            refusal = error
        except Missing as error:
            refusal = Refusal(404, str(error), "missing")
        except Denied as error:
            refusal = Refusal(403, str(error), "denied")
        except WorkspaceError as error:
            refusal = Refusal(422, str(error))
        except PartlyRemoved as error:
            refusal = Refusal(500, str(error))
        except Exception:
            logger.exception("An operation failed.")
            refusal = Refusal(500, "The operation failed, perhaps half way. See the server's log.")
        return refusal.status, refusal.body

    def _perform(self, body: bytes, stop: Event) -> object:
        with _valid(f"The header {NARROWING}"):
            narrowing = Narrowing.model_validate_json(self.headers.get(NARROWING, "{}"))
        with _valid("The body"):
            operation = OPERATION.validate_json(body)
        served = Served(self.server.root, self.server.settings, narrowing)
        self._denied = served.workspace.denials.prefixes
        if not isinstance(operation, Exec):
            return served.perform(operation, stop)
        with _stopping_on_hangup(self.connection, stop):
            result = served.perform(operation, stop)
        if self.server.is_closing and stop.is_set():
            raise Refusal(503, "The sandbox was shut down while the command ran.")
        return result

    def _answer(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.request_version = self.protocol_version  # Even to a request that had none.
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        if header := {401: ("WWW-Authenticate", "Bearer"), 405: ("Allow", "POST")}.get(status):
            self.send_header(*header)
        if self._denied:
            self.send_header(DENIED, json.dumps(self._denied))
        self.end_headers()
        for start in range(0, len(body), 256 * KB):  # Each gets the whole timeout.
            self.wfile.write(body[start : start + 256 * KB])

    def _refuse(self, refusal: Refusal) -> None:
        """To close with the body unread would reset the connection, and lose this answer."""
        self._answer(refusal.status, refusal.body)
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(LINGER_SECONDS)
        until = time.monotonic() + LINGER_SECONDS
        while time.monotonic() < until and self.connection.recv(64 * KB):
            pass


@contextmanager
def _valid(what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = f" at {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        raise Refusal(400, shorten(f"{what} is wrong{place}: {first['msg']}.", 500)) from None


@contextmanager
def _stopping_on_hangup(client: socket.socket, stop: Event) -> Iterator[None]:
    def watch() -> None:
        with selectors.PollSelector() as selector, suppress(OSError):
            selector.register(client, selectors.EVENT_READ)
            selector.register(woken, selectors.EVENT_READ)
            while True:
                if any(key.fileobj is woken for key, _ in selector.select()):
                    return
                if not client.recv(KB):
                    break
        stop.set()

    waker, woken = socket.socketpair()
    with waker, woken:
        (watcher := Thread(target=watch, daemon=True)).start()
        try:
            yield
        finally:
            waker.send(b".")
            watcher.join()
