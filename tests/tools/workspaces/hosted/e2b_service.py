"""A stand-in for E2B on loopback, written from what its SDK sends and reads. It is not E2B.

One port is both the API and the daemon inside every sandbox. A sandbox is a temporary folder.
"""

import base64
import json
import os
import selectors
import shutil
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

KEY = "e2b_0123456789abcdef0123456789abcdef01234567"
ACCESS = "access-to-the-daemon"
START = "POST /process.Process/Start"
LOSE_THE_ANSWER, BREAK_OFF, DIE = "lose the answer", "break off", "die"


@dataclass
class Box:
    id: str
    folder: Path
    asked: dict
    has_internet: bool
    timeout: int
    state: str = "running"

    def path(self, inside):
        return self.folder / inside.lstrip("/")

    def described(self):
        return {
            "sandboxID": self.id,
            "templateID": self.asked["templateID"],
            "clientID": "client",
            "envdVersion": "0.6.4",
            "envdAccessToken": ACCESS,
            "metadata": self.asked["metadata"],
            "state": self.state,
            **dict.fromkeys(["pausedRetentionSeconds", "expiresAt"]),
            **dict.fromkeys(["startedAt", "endAt"], "2030-01-01T00:00:00Z"),
            **dict.fromkeys(["cpuCount", "memoryMB", "diskSizeMB"], 2),
        }


class Service(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folder, self.boxes, self.requests = folder, {}, []
        self.faults = {}
        """By method and path, what befalls the next such request: a status, or a way to fail."""

    def let_time_run_out(self):
        for box in list(self.boxes.values()):
            box.state = "paused"
            if not box.asked.get("autoPause"):
                del self.boxes[box.id]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        url = urlsplit(self.path)
        self.query, route = dict(parse_qsl(url.query)), f"{self.command} {url.path}"
        self.body = b"".join(self.chunks())
        self.server.requests.append(route)
        self.fault = self.server.faults.pop(route, None)
        if isinstance(self.fault, int):
            return self.refuse(self.fault, f"No, {self.headers.get('X-API-KEY')}")
        if id := self.headers.get("E2b-Sandbox-Id"):
            return self.daemon(route, self.server.boxes.get(id))
        if self.headers.get("X-API-KEY") != KEY:
            return self.refuse(401, f"Invalid API key {self.headers.get('X-API-KEY')}")
        return self.api(url.path.strip("/").split("/"), json.loads(self.body or "{}"))

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def chunks(self):
        if "Transfer-Encoding" not in self.headers:
            yield self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size + 2)[:-2]
        self.rfile.readline()

    def api(self, parts, asked):
        boxes = self.server.boxes
        match self.command, *parts:
            case "GET", "v2", "sandboxes":
                wanted = dict(parse_qsl(self.query.get("metadata", ""))).items()
                found = [
                    each for each in boxes.values() if wanted <= each.asked["metadata"].items()
                ]
                self.answer(200, [each.described() for each in found])
            case "POST", "v2", "sandboxes":
                id = f"box{len(self.server.requests)}"
                has_internet = asked.get("allow_internet_access", True)
                boxes[id] = Box(id, self.server.folder / id, asked, has_internet, asked["timeout"])
                boxes[id].path("/home/user").mkdir(parents=True)
                self.answer(201, boxes[id].described())
            case "POST", "v2", "sandboxes", id, "connect" if id in boxes:
                boxes[id].state, boxes[id].timeout = "running", asked["timeout"]
                self.answer(200, boxes[id].described())
            case "PUT", "sandboxes", id, "network" if id in boxes:
                boxes[id].has_internet = asked.get("allow_internet_access", True)
                self.answer(204)
            case "DELETE", "sandboxes", id if id in boxes:
                shutil.rmtree(boxes.pop(id).folder)
                self.answer(204)
            case _:
                self.refuse(404, "Not found")

    def daemon(self, route, box):
        if not box or box.state != "running":
            self.refuse(502, "The sandbox was not found")
        elif route == "GET /health":
            self.answer(204)
        elif self.headers.get("X-Access-Token") != ACCESS:
            self.refuse(401, "No access token")
        elif route == "POST /filesystem.Filesystem/MakeDir":
            box.path(json.loads(self.body)["path"]).mkdir(parents=True, exist_ok=True)
            self.answer(200, {})
        elif route == "POST /files":
            (path := box.path(self.query["path"])).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.body)
            self.answer(200, [{"name": path.name, "type": "file", "path": self.query["path"]}])
        elif route == START:
            self.start(box, json.loads(self.body[5:])["process"])
        else:
            self.refuse(404, "Not found")

    def start(self, box, asked):
        home = box.path("/home/user")
        if not (cwd := box.path(asked["cwd"]) if "cwd" in asked else home).is_dir():
            self.refuse(400, "cwd does not exist")
            return
        with subprocess.Popen(
            [asked["cmd"], *asked["args"]],
            cwd=cwd,
            env={"PATH": os.defpath, "HOME": str(home), **asked.get("envs", {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            if self.fault == DIE:
                del self.server.boxes[box.id]
            if self.fault in (LOSE_THE_ANSWER, DIE):
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/connect+json")
            self.end_headers()
            self.frame({"event": {"start": {"pid": process.pid}}})
            if self.fault == BREAK_OFF:
                return
            for stream, chunk in output_of(process):
                self.frame({"event": {"data": {stream: base64.b64encode(chunk).decode()}}})
        code = max(process.returncode, -1)  # As Go reports a signal.
        self.frame({"event": {"end": {"exitCode": code, "exited": code >= 0}}})
        self.frame({}, flags=2)

    def frame(self, message, flags=0):
        body = json.dumps(message).encode()
        with suppress(ConnectionError):
            self.wfile.write(struct.pack(">BI", flags, len(body)) + body)

    def refuse(self, status, message):
        self.answer(status, {"code": status, "message": message})

    def answer(self, status, content=None):
        if self.fault == LOSE_THE_ANSWER:
            return
        body = b"" if content is None else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def output_of(process):
    with selectors.DefaultSelector() as selector:
        for name in ("stdout", "stderr"):
            selector.register(getattr(process, name), selectors.EVENT_READ, name)
        while selector.get_map():
            for key, _ in selector.select():
                if chunk := os.read(key.fd, 32768):
                    yield key.data, chunk
                else:
                    selector.unregister(key.fileobj)


@contextmanager
def serving(folder):
    with Service(folder) as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
