"""A server on loopback that speaks both providers' APIs, so that tests go through the real SDKs."""

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from agentops.testing.chat_api import ChatCompletions
from agentops.testing.messages_api import Event, Messages, results_in
from agentops.testing.replies import Block, Failure, Reply, text

Answer = Reply | Failure | str | Block | list[Block]
Request = dict[str, Any]
Api = Messages | ChatCompletions

APIS: dict[str, type[Api]] = {"/v1/messages": Messages, "/v1/chat/completions": ChatCompletions}
BAD_KEY = Failure(401, "authentication_error", "Invalid API key.")
NOT_FOUND = Failure(404, "not_found_error", "Not found.")


class ScriptedModel:
    """Gives the scripted answers in order. Like the real services, it refuses a broken history."""

    def __init__(self, *, api_key: str = "scripted-key") -> None:
        self.api_key = api_key
        """The only key that it accepts. Change it to stage a rotation. Empty: it takes none."""
        self.requests: list[Request] = []
        """Each body as it came, in the form of its own API."""
        self.headers: list[dict[str, str]] = []
        """Of every request of any kind, with their names in lower case."""
        self.refused_keys: list[str] = []
        """The key of each request that it turned away. Those are not in `requests`."""
        self.otherwise: Callable[[Request], Answer] = _out_of_script
        """Answers once the script has run out."""
        self.windows = {"claude-sonnet-5-5": 200_000}
        """The models that it lists. It answers to any name all the same."""
        self.pages: dict[str, object] = {}
        """JSON by path, such as llama.cpp's `/props`. It comes before that list."""
        self._script: deque[Answer] = deque()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.openai_url = f"{self.url}/v1"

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
        return [block for each in self.requests[request]["messages"] for block in results_in(each)]

    def answer(self, request: Request, api_key: str, api: type[Api] = Messages) -> Reply | Failure:
        if not self._accepts(api_key):
            return BAD_KEY
        self.requests.append(request)
        if fault := api(request).fault():
            return Failure(400, "invalid_request_error", fault)
        answer = self._script.popleft() if self._script else self.otherwise(request)
        answer = text(answer) if isinstance(answer, str) else answer
        answer = [answer] if isinstance(answer, dict) else answer
        return Reply(answer) if isinstance(answer, list) else answer

    def page(self, path: str, api_key: str) -> object:
        """Any request that asks for no reply. A window is given as Anthropic and as vLLM do."""
        if not self._accepts(api_key):
            return BAD_KEY
        listed = {
            f"/v1/models/{name}": {"id": name, "max_input_tokens": size, "max_model_len": size}
            for name, size in self.windows.items()
        }
        known = {**listed, "/v1/models": {"data": list(listed.values())}, **self.pages}
        return known.get(path, NOT_FOUND)

    def _accepts(self, api_key: str) -> bool:
        if api_key != self.api_key:
            self.refused_keys.append(api_key)
        return api_key == self.api_key


def _out_of_script(request: Request) -> Answer:
    return Failure(400, "invalid_request_error", "The script has no answer left.")


def _events(reply: Reply, api: Api) -> Iterator[Event | str]:
    for event in itertools.islice(reply.events(api.request["model"]), reply.breaks_after):
        if reply.hold and event["type"] == "message_delta":
            reply.hold.wait(120)
        yield from api.translate(event)
    if reply.error:
        yield api.error(reply.error)


class _Server(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        page = self.server.model.page(unquote(urlsplit(self.path).path), self._receive())
        with suppress(ConnectionError):
            if isinstance(page, Failure):
                self._send(page.status, page.body, page.headers)
            else:
                self._send(200, page, {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if (kind := APIS.get(urlsplit(self.path).path)) is None:
            self.do_GET()
            return
        answer, api = self.server.model.answer(request, self._receive(), kind), kind(request)
        with suppress(ConnectionError):  # The caller may have been cancelled or killed.
            if isinstance(answer, Failure):
                self._send(answer.status, api.error(answer), answer.headers)
            else:
                verbatim = answer.verbatim
                self._stream(_events(answer, api) if verbatim is None else verbatim, api)

    def _receive(self) -> str:
        """Note the headers, and return the key."""
        self.server.model.headers.append({k.lower(): each for k, each in self.headers.items()})
        return self.headers.get("Authorization", "").removeprefix("Bearer ")

    def _stream(self, events: Iterable[Event | str], api: Api) -> None:
        self._begin(200, "text/event-stream", {})
        for event in events:
            self.wfile.write((event if isinstance(event, str) else api.frame(event)).encode())

    def _send(self, status: int, body: object, headers: dict[str, str]) -> None:
        self._begin(status, "application/json", headers)
        self.wfile.write(json.dumps(body).encode())

    def _begin(self, status: int, content_type: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
