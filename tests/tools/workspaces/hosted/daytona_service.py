"""A loopback stand-in, written from what Daytona's SDK sends and reads. It is not Daytona."""

import json
import signal
from email.parser import BytesParser

from tests.tools.workspaces.hosted import leased_service
from tests.tools.workspaces.hosted.leased_service import TOKEN

ACCESS = "access-to-the-toolbox"
EVICT, LOSE_THE_PROCESS, FAIL_TO_BOOT, NOT_APPLIED = "evict", "lose it", "fail", "not applied"
TOOLBOX = ("run", "logs", "wait", "kill", "put")
ACTIONS = {
    ("GET",): "get",
    ("DELETE",): "delete",
    ("POST", "start"): "start",
    ("POST", "resume"): "resume",
    ("POST", "access-token"): "mint",
    ("GET", "network-policy"): "network",
    ("PATCH", "lifecycle-policy"): "extend",
}


class Handler(leased_service.Handler):
    def route(self, *parts):
        match parts:
            case "POST", "sandboxes":
                return ("create",)
            case "GET", "sandboxes", "batch-wait":
                return ("poll",)
            case method, "sandboxes", id, *rest:
                return ACTIONS[method, *rest], id
            case "POST", "toolbox", id, "processes":
                return "run", id
            case "POST", "toolbox", id, "files", "upload":
                return "put", id
            case _, "toolbox", id, "processes", number, what:
                return {"signals": "kill"}.get(what, what), id, self.server.commands[int(number)]

    def act(self, action, id=None, *more):
        if self.token != (ACCESS if self.action in TOOLBOX else TOKEN):
            return self.refuse(401, "UNAUTHORIZED")
        if id is None:
            return action()
        if not (box := self.server.boxes.get(id)):
            return self.refuse(404, "NOT_FOUND")
        if self.action in TOOLBOX and box.status != "running":
            return self.refuse(409, "SANDBOX_NOT_RUNNING", "DAYTONA_PROXY")
        return action(box, *more)

    def refuse(self, status, code, source="DAYTONA_API"):
        self.answer({"message": f"{code} for {self.token}", "code": code, "source": source}, status)

    def create(self):
        key = self.headers["Idempotency-Key"]
        box = next((each for each in self.server.boxes.values() if each.key == key), None)
        if box and box.asked != self.asked:
            return self.refuse(409, "CONFLICT")
        box = box or self.server.make(self.asked)
        box.key = key
        if self.fault == FAIL_TO_BOOT:
            box.status = "failed"
        return self.get(box)

    def poll(self):
        boxes = filter(None, map(self.server.boxes.get, self.query["ids"].split(",")))
        self.answer({"sandboxes": [self.described(box) for box in boxes]})

    def get(self, box):
        self.answer(self.described(box))

    def described(self, box):
        return {
            "id": box.id,
            "name": box.name,
            "status": box.status,
            "class": "linux",
            "persistent": box.asked.get("persistent", False),
            "toolbox_proxy_url": f"{self.server.url}/toolbox",
            "region_id": "earth",
            "port_map": [],
            **dict.fromkeys(["cpu", "cores_max", "memory_mib", "disk_mib"], 1),
        }

    def delete(self, box):
        self.server.remove(box)
        self.answer({})

    def start(self, box, needed="stopped"):
        if box.status != needed:
            return self.refuse(409, "CONFLICT")
        box.status, box.starts = "running", box.starts + 1
        return self.answer({})

    def resume(self, box):
        self.start(box, needed="paused")

    def mint(self, box):
        grant = {"access_token": ACCESS, "token_type": "Bearer", "operations": ["toolbox"]}
        self.answer({**grant, "expires_at": "2100-01-01T00:00:00Z"})

    def network(self, box):
        asked = box.asked.get("network_policy")
        rules = asked and {"version": 1, "allow_cidrs": [], **asked}
        applied = None if self.fault == NOT_APPLIED else rules
        self.answer({"desired": rules, "applied": applied, "desired_revision": 1}, ETag='"1"')

    def extend(self, box):
        box.lease = self.asked["timeout_seconds"]
        self.answer({"id": box.id, "lifecycle_policy": {"wake_on_request": False, **self.asked}})

    def run(self, box):
        number = self.server.start(box, self.asked["argv"], self.asked, self.asked["timeoutMs"])
        self.answer(
            {
                **{key: self.asked[key] for key in ("kind", "stdin", "keepLogs")},
                "id": str(number),
                "cwd": self.asked.get("cwd", str(box.folder)),
                "state": "running",
                "createdAt": "2030-01-01T00:00:00Z",
                "truncatedHead": False,
            }
        )

    def logs(self, box, command):
        self.begin(200, Content_Type="text/event-stream")
        cursor = int(self.query.get("cursor", 0))
        for channel, data in command.output(cursor):
            cursor += 1
            if self.fault == EVICT:
                self.event("warning", cursor, message="evicted", firstAvailableCursor=str(cursor))
                continue
            self.event("log", cursor, channel=channel, data=data, timestamp=0)
            self.after_a_frame(box)
        self.event("eof", cursor)

    def event(self, kind, cursor, **fields):
        data = json.dumps({"cursor": str(cursor), **fields})
        self.wfile.write(f"event: {kind}\nid: {cursor}\ndata: {data}\n\n".encode())

    def wait(self, box, command):
        if self.fault == LOSE_THE_PROCESS:
            return self.answer({"reason": "lost"})
        if (code := command.wait()) >= 0:
            return self.answer({"reason": "exited", "exitCode": code})
        return self.answer({"reason": "signaled", "signal": signal.Signals(-code).name})

    def kill(self, box, command):
        command.process.send_signal(signal.Signals[self.asked["signal"]])
        self.answer({})

    def put(self, box):
        form = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + self.body
        [file] = BytesParser().parsebytes(form).get_payload()
        box.write(self.query["path"], file.get_payload(decode=True))
        self.answer({})
