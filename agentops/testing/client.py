"""The HTTP API as one person sees it."""

import http.client
import json
import uuid
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Response:
    status: int
    body: Any


@dataclass(frozen=True)
class Client:
    port: int
    token: str

    def send(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """`path` follows /api/v1/."""
        sent = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, f"/api/v1/{path}", content, {**sent, **(headers or {})})
            response = connection.getresponse()
            return Response(response.status, json.loads(response.read() or "null"))

    def get(self, path: str) -> Any:
        return _successful(self.send("GET", path))

    def post(self, path: str, **body: object) -> Any:
        return _successful(self.send("POST", path, body))

    def submit(self, agent: str, message: str = "", *, session: str = "", **input: object) -> str:
        """Return the new turn's id."""
        path = f"agents/{agent}/{session or uuid.uuid4().hex}"
        return str(self.post(path, message=message, input=input)["id"])

    def turn(self, turn_id: str) -> Any:
        return self.get(f"turns/{turn_id}")

    def events(self, turn_id: str) -> list[Any]:
        events: list[Any] = []
        while page := self.get(f"turns/{turn_id}/events?after={len(events)}")["results"]:
            events += page
        return events

    def pending(self, turn_id: str) -> list[Any]:
        return list(self.get(f"approvals?status=pending&turn={turn_id}")["results"])

    def approve(self, request: Mapping[str, Any]) -> Any:
        return self.post(f"approvals/{request['id']}/approve", action_hash=request["action_hash"])


def _successful(response: Response) -> Any:
    if response.status >= 300:
        raise AssertionError(f"The API answered {response.status}: {response.body}")
    return response.body
