"""Another maker's server: the protocol's operations and fields, and nothing more.

It confines nothing, so it is only ever given a folder and commands that a test has made.
"""

import base64
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {
    "exec": {"command", "cwd", "env", "timeoutMs"},
    "write": {"path", "content", "contentBase64"},
    "rm": {"path", "recursive"},
    **{op: {"path"} for op in ("read", "stat", "readdir", "exists", "mkdir")},
}


class Foreign(ThreadingHTTPServer):
    token = "the-token-of-another-server"

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests = root, []
        self.instead = None
        """A function of the handler, to answer in place of the protocol."""
        self.change_output = lambda text: text
        self.url = f"http://127.0.0.1:{self.server_address[1]}/sandbox?id=1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client that hangs up is among the things that are tested."""

    def perform(self, op, **fields):
        if set(fields) - FIELDS[op]:
            raise ValueError(f"Unknown fields for {op}")
        path = self.root / fields.get("path", fields.get("cwd"))
        if not path.resolve().is_relative_to(self.root):
            raise ValueError("Outside the root")
        match op:
            case "exec":
                return self._exec(fields["command"], path, fields["env"])
            case "read":
                return path.read_text(errors="replace")
            case "write":
                return path.write_bytes(base64.b64decode(fields["contentBase64"]))
            case "exists":
                return path.exists()
            case "mkdir":
                return path.mkdir(parents=True, exist_ok=True)
            case "rm":
                return shutil.rmtree(path)
        raise ValueError(f"Our client was not expected to need {op}")

    def _exec(self, command, cwd, env):
        env = {"PATH": "/usr/bin:/bin", **env}
        ran = subprocess.run(["/bin/sh", "-c", command], cwd=cwd, env=env, capture_output=True)
        stdout, stderr = (each.decode(errors="replace") for each in (ran.stdout, ran.stderr))
        return {"stdout": self.change_output(stdout), "stderr": stderr, "exitCode": ran.returncode}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if self.server.instead:
            return self.server.instead(self)
        expected = ("/sandbox?id=1", f"Bearer {self.server.token}")
        if (self.path, self.headers["Authorization"]) != expected:
            return self.answer(401, {"error": {"message": "Who are you?"}})
        try:
            result = self.server.perform(**request)
        except (OSError, ValueError) as error:
            return self.answer(400, {"error": {"message": str(error)}})
        return self.answer(200, result)

    def answer(self, status, value, **headers):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
