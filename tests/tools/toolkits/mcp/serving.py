import json
import socket
import sys
import threading
from pathlib import Path

import uvicorn

from agentops.testing import wait_until
from tests.tools.toolkits.mcp.desk import Desk

HERE = Path(__file__).parent
TOKEN = "the-desk-token"


def table(name, *command):
    return f"[mcp.{name}]\ncommand = {json.dumps(list(map(str, command)))}\n"


def desk_table(folder):
    return table("desk", sys.executable, HERE / "desk.py", folder)


def elder_table(name, **listing):
    return table(name, sys.executable, "-IS", HERE / "elder.py", json.dumps(listing))


class HttpDesk(Desk):
    """On a thread of this process, behind a door that can turn calls away."""

    def __init__(self, folder):
        super().__init__(folder)
        self.token, self.status_for_calls, self._running = None, None, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self.table = f'[mcp.desk]\nurl = "{self.url}"\n'

    def start(self):
        self._app = self.server().streamable_http_app()
        options = {"log_config": None, "interface": "asgi3", "timeout_graceful_shutdown": 0.1}
        server = uvicorn.Server(uvicorn.Config(self._door, "127.0.0.1", self.port, **options))
        self._running = server, threading.Thread(target=server.run, daemon=True)
        self._running[1].start()
        wait_until(lambda: server.started, "the desk")

    def stop(self):
        if self._running:
            (server, thread), self._running = self._running, None
            server.should_exit = True
            thread.join()

    async def _door(self, scope, receive, send):
        headers = dict(scope.get("headers", []))
        status = self.status_for_calls if headers.get(b"mcp-method") == b"tools/call" else None
        if headers and self.token and headers.get(b"authorization") != b"Bearer " + self.token:
            status = 401
        if status is None:
            await self._app(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": status, "headers": []})
            await send({"type": "http.response.body"})
