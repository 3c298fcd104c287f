"""A server on loopback that speaks the Messages API, so that tests go through the real SDK."""

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from agentops.testing.replies import Block, Failure, Reply, text

Answer = Reply | Failure | str | Block | list[Block]
Request = dict[str, Any]


class ScriptedModel:
    """Gives the scripted answers in order. Like the real service, it refuses a broken history."""

    def __init__(self, *, api_key: str = "scripted-key") -> None:
        self.api_key = api_key
        """The only key that it accepts. Change it to stage a rotation."""
        self.requests: list[Request] = []
        self.refused_keys: list[str] = []
        """The key of each request that it turned away. Those are not in `requests`."""
        self.otherwise: Callable[[Request], Answer] = _out_of_script
        """Answers once the script has run out."""
        self._script: deque[Answer] = deque()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def script(self, *answers: Answer) -> None:
        self._script.extend(answers)

    def results(self, request: int = -1) -> list[Block]:
        """The tool results that a request carried, from its whole history."""
        blocks = (block for each in self.requests[request]["messages"] for block in each["content"])
        return [block for block in blocks if block["type"] == "tool_result"]

    def answer(self, request: Request, api_key: str) -> Reply | Failure:
        if api_key != self.api_key:
            self.refused_keys.append(api_key)
            return Failure(401, "authentication_error", "Invalid API key.")
        self.requests.append(request)
        if fault := _fault_in(request["messages"]):
            return Failure(400, "invalid_request_error", fault)
        answer = self._script.popleft() if self._script else self.otherwise(request)
        answer = text(answer) if isinstance(answer, str) else answer
        answer = [answer] if isinstance(answer, dict) else answer
        return Reply(answer) if isinstance(answer, list) else answer


def _out_of_script(request: Request) -> Answer:
    return Failure(400, "invalid_request_error", "The script has no answer left.")


def _fault_in(messages: list[dict[str, Any]]) -> str:
    unanswered: list[str] = []
    seen: set[str] = set()
    for message in messages:
        blocks = message["content"]
        if not blocks or any(
            each["type"] == "text" and not each["text"].strip() for each in blocks
        ):
            return "A message or a text block is empty."
        answered = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
        if sorted(answered) != sorted(unanswered):
            return "Each tool_use needs exactly one tool_result, in the next message."
        unanswered = [each["id"] for each in blocks if each["type"] == "tool_use"]
        if "" in unanswered or len(set(unanswered) - seen) < len(unanswered):
            return "The ids of tool_use blocks must be unique, and not empty."
        seen.update(unanswered)
    return "The last tool_use has no tool_result." if unanswered else ""


class _Server(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])).decode())
        api_key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        answer = self.server.model.answer(request, api_key)
        with suppress(ConnectionError):  # The caller may have been cancelled or killed.
            if isinstance(answer, Failure):
                self._begin(answer.status, "application/json", answer.headers)
                self.wfile.write(json.dumps(answer.body).encode())
            else:
                self._stream(answer, request["model"])

    def _stream(self, reply: Reply, model: str) -> None:
        self._begin(200, "text/event-stream", {})
        events = itertools.islice(reply.events(model), reply.breaks_after)
        for event in itertools.chain(events, [reply.error.body] if reply.error else []):
            if reply.hold and event["type"] == "message_delta":
                reply.hold.wait(120)
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def _begin(self, status: int, content_type: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
