"""A loopback stand-in, written from what Vercel's SDK sends and reads. It is not Vercel."""

import io
import json
import tarfile

from tests.tools.workspaces.hosted import leased_service
from tests.tools.workspaces.hosted.leased_service import GARBLE, TOKEN
from tools.base import clock

TEAM, PROJECT = "team_1", "prj_1"
OF_A_SESSION = {("cmd",): "run", ("fs", "write"): "put", ("extend-timeout",): "extend"}


class Handler(leased_service.Handler):
    def route(self, *parts):
        match parts:
            case "POST", "v3", "sandboxes":
                return ("create",)
            case method, "v2", "sandboxes", name:
                return method.lower(), name
            case _, "v2", "sandboxes", "sessions", session, "cmd", number, *what:
                return what[0] if what else "wait", session, int(number)
            case "POST", "v2", "sandboxes", "sessions", session, *rest:
                return OF_A_SESSION[*rest], session

    def act(self, action, which=None, *more):
        if (self.token, self.query["teamId"]) != (TOKEN, TEAM):
            return self.refuse(403, "forbidden")
        if which is None:
            return action()
        for box in self.server.boxes.values():
            if which == box.name and self.query["projectId"] == PROJECT:
                return action(box)
            if which.startswith(f"{box.id}-"):
                is_live = box.status == "running" and which == self.session(box)["id"]
                return action(box, *more) if is_live else self.refuse(410, "sandbox_stopped")
        return self.refuse(404, "not_found")

    def refuse(self, status, code):
        self.answer({"error": {"code": code, "message": f"{code} for {self.token}"}}, status)

    def session(self, box):
        return {
            "id": f"{box.id}-{box.starts}",
            "status": box.status,
            "cwd": str(box.folder),
            "startedAt": box.began_ms,
            "timeout": box.limit_ms,
            "networkPolicy": box.asked.get("networkPolicy", {"mode": "allow-all"}),
        }

    def begin_session(self, box):
        box.status, box.limit_ms = "running", box.asked["timeout"]
        box.began_ms = int(clock.now().timestamp() * 1000)

    def describe(self, box):
        session = self.session(box)
        sandbox = {"name": box.name, "currentSessionId": session["id"]}
        self.answer({"sandbox": sandbox, "session": session})

    def create(self):
        if any(each.name == self.asked["name"] for each in self.server.boxes.values()):
            return self.refuse(409, "conflict")
        self.begin_session(box := self.server.make(self.asked))
        return self.describe(box)

    def get(self, box):
        if box.status == "stopped" and self.query["resume"] == "true":
            box.starts += 1
            self.begin_session(box)
        self.describe(box)

    def delete(self, box):
        self.server.remove(box)
        self.describe(box)

    def extend(self, box):
        box.limit_ms += self.asked["duration"]
        self.answer({"session": self.session(box)})

    def record(self, box, number, code=None):
        fields = {"id": str(number), "name": "sh", "args": [], "cwd": "/", "startedAt": 0}
        code = 128 - code if code and code < 0 else code
        return {"command": {**fields, "sessionId": self.session(box)["id"], "exitCode": code}}

    def line(self, record):
        self.wfile.write(f"{json.dumps(record)}\n".encode())

    def run(self, box):
        argv = [self.asked["command"], *self.asked["args"]]
        number = self.server.start(box, argv, self.asked, self.asked["timeout"])
        self.begin(200, Content_Type="application/x-ndjson")
        self.line([] if self.fault == GARBLE else self.record(box, number))
        self.output(box, number)
        self.line(self.record(box, number, self.server.commands[number].wait()))

    def logs(self, box, number):
        self.begin(200, Content_Type="application/x-ndjson")
        self.output(box, number)

    def output(self, box, number):
        for stream, data in self.server.commands[number].output():
            self.line({"stream": stream, "data": data})
            self.after_a_frame(box)

    def wait(self, box, number):
        self.answer(self.record(box, number, self.server.commands[number].wait()))

    def kill(self, box, number):
        self.server.commands[number].process.send_signal(self.asked["signal"])
        self.answer(self.record(box, number))

    def put(self, box):
        with tarfile.open(fileobj=io.BytesIO(self.body)) as archive:
            for member in archive:
                box.write(self.headers["x-cwd"] + member.name, archive.extractfile(member).read())
        self.answer({})
