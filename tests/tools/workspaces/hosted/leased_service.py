"""What the stand-ins for Daytona and Vercel share: folders as sandboxes, and staged faults."""

import codecs
import ipaddress
import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "the-token-from-the-settings"
LOSE_THE_ANSWER, GARBLE, BREAK_OFF, STOP_MIDWAY, FALL_SILENT = (
    "lose the answer",
    "garble the answer",
    "break the stream off",
    "stop the sandbox in mid-command",
    "fall silent",
)


class Command:
    """A real process. Like a service, it kills the process that it started and no other."""

    def __init__(self, argv, cwd, env, timeout_ms):
        self.frames, self.code, self.timed_out = [], None, False
        self._changed = threading.Condition()
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={"PATH": os.defpath, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._run, args=[timeout_ms / 1000], daemon=True).start()

    def _run(self, seconds):
        readers = [threading.Thread(target=self._read, args=[n]) for n in ("stdout", "stderr")]
        for reader in readers:
            reader.start()
        (timer := threading.Timer(seconds, self._time_out)).start()
        code = self.process.wait()
        timer.cancel()
        for reader in readers:
            reader.join()
        with self._changed:
            self.code = code
            self._changed.notify_all()

    def _time_out(self):
        self.timed_out = True
        self.process.kill()

    def _read(self, name):
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with getattr(self.process, name) as pipe:
            while chunk := pipe.read1():
                with self._changed:
                    self.frames.append((name, decoder.decode(chunk)))
                    self._changed.notify_all()

    def output(self, start=0):
        while True:
            with self._changed:
                while start == len(self.frames) and self.code is None:
                    self._changed.wait()
                if start == len(self.frames):
                    return
            yield self.frames[start]
            start += 1

    def wait(self):
        list(self.output())
        return self.code


class Box:
    def __init__(self, id, folder, asked):
        self.id, self.folder, self.asked = id, folder, asked
        self.name, self.status, self.starts = asked["name"], "running", 1
        folder.mkdir()

    def write(self, path, content):
        target = self.folder / path
        assert target.resolve().is_relative_to(self.folder), path
        target.write_bytes(content)


class StandIn(ThreadingHTTPServer):
    def __init__(self, handler, folder):
        super().__init__(("127.0.0.1", 0), handler)
        self.url, self.folder = f"http://127.0.0.1:{self.server_port}", folder.resolve()
        self.boxes, self.commands, self.requests, self.made = {}, [], [], 0
        self.faults = {}
        """By an action's name, what befalls the next one: a status and a code, or a way to fail."""
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        for command in self.commands:
            command.process.kill()

    @property
    def box(self):
        [only] = self.boxes.values()
        return only

    def count(self, action):
        return sum(each.action == action for each in self.requests)

    def make(self, asked):
        self.made += 1
        id = f"sbx_{self.made}"
        self.boxes[id] = Box(id, self.folder / id, asked)
        return self.boxes[id]

    def start(self, box, argv, asked, timeout_ms):
        cwd = asked.get("cwd", box.folder)
        assert (box.folder / cwd).resolve().is_relative_to(box.folder), cwd
        self.commands.append(Command(argv, cwd, asked.get("env", {}), timeout_ms))
        return len(self.commands) - 1

    def stop(self, box):
        box.status = "stopped"
        if not box.asked.get("persistent"):
            self.remove(box)

    def remove(self, box):
        shutil.rmtree(self.boxes.pop(box.id).folder)


class Handler(BaseHTTPRequestHandler):
    """A subclass has `route`, which names a method and its arguments, and `refuse`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve(self):
        url = urlsplit(self.path)
        self.query, self.body = dict(parse_qsl(url.query)), self._body()
        is_json = self.headers.get_content_type() == "application/json"
        self.asked = json.loads(self.body or "{}") if is_json else {}
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.action, *arguments = self.route(self.command, *url.path.strip("/").split("/"))
        self.server.requests.append(self)
        self.fault = self.server.faults.pop(self.action, None)
        if isinstance(self.fault, tuple):
            return self.refuse(*self.fault)
        with suppress(ConnectionError):
            return self.act(getattr(self, self.action), *arguments)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def _body(self):
        if "Content-Length" in self.headers or "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)

    def begin(self, status, **headers):
        self.close_connection = True
        if self.fault == LOSE_THE_ANSWER:
            raise ConnectionError
        self.send_response(status)
        for name, value in {"Connection": "close", **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def answer(self, content, status=200, **headers):
        body = json.dumps([] if self.fault == GARBLE else content).encode()
        self.begin(status, Content_Type="application/json", Content_Length=len(body), **headers)
        self.wfile.write(body)

    def after_a_frame(self, box):
        if self.fault == STOP_MIDWAY:
            self.server.stop(box)
        if self.fault == FALL_SILENT:
            self.server.closing.wait()
        if self.fault:
            raise ConnectionError


@contextmanager
def on_loopback_only(monkeypatch):
    """Refuse any other lookup or connection beforehand, and fail even if an SDK hides that."""
    strays = []

    def guarded(real, host_of):
        def call(*arguments, **keywords):
            host = host_of(*arguments)
            with suppress(ValueError):
                if ipaddress.ip_address(os.fsdecode(host)).is_loopback:
                    return real(*arguments, **keywords)
            strays.append(host)
            raise OSError(f"{host} is not loopback")

        return call

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_: host))
    for name in ("connect", "connect_ex"):
        real = getattr(socket.socket, name)
        monkeypatch.setattr(socket.socket, name, guarded(real, lambda _, address: address[0]))
    yield
    assert not strays
