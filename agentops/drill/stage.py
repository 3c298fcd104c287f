"""A scratch home with the demo's tools, its processes, and the moves that drills share."""

import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from agentops.demo.folder import TEMPLATE
from agentops.drill import clerk
from agentops.drill.evidence import BrokenOff
from agentops.drill.outside import Outside
from agentops.drill.wire import Wire
from agentops.home.config import FILE
from agentops.home.location import make_var
from agentops.management.scaffold import write_home
from agentops.testing import Point, ScriptedModel, Stack, wait_until
from agentops.testing.client import Client
from agentops.testing.model import Request

KEY_FILE = "var/provider-key"
CONFIG = """\
demo = true

[providers.anthropic]
base_url = "{model}"
api_key_file = "{key_file}"

# With one, a drill can tell which process did what.
[workers]
processes = 1
"""
TAP = """\
from django.conf import settings

from agentops.drill.wire import Wire

Wire(settings.VAR).tap()
"""
AT_REST = ("awaiting_approval", "needs_operator", "completed", "failed", "cancelled")
MOST_APPROVALS = 4  # A triage needs two. Allow more, so that a repeat is counted and not hidden.


class Stage:
    operator: Client
    """Also submits the tasks."""
    reviewer: Client

    def __init__(self, stack: Stack, model: ScriptedModel) -> None:
        self.stack, self.model = stack, model
        self.faults, self.clock = stack.faults, stack.clock
        self.outside, self.wire = Outside(stack.home / "var"), Wire(stack.home / "var")
        self._web: subprocess.Popen[bytes] | None = None
        self._worker: subprocess.Popen[bytes] | None = None

    def reset(self) -> None:
        """Undo whatever the last drill left, so that its failure does not become the next one's."""
        for point in Point:
            self.faults.disarm(point)
        self.wire.mend()
        self.model.otherwise = clerk.answer
        self.write_key(self.model.api_key)
        self.start_worker()
        self.start_web()
        for turn in self.operator.get("turns")["results"]:
            if not turn["ended_at"]:
                self.operator.send("POST", f"turns/{turn['id']}/cancel", {"reason": "Drill over."})

    def write_key(self, key: str) -> None:
        (self.stack.home / KEY_FILE).write_text(key)

    def start_web(self) -> None:
        if self._web is None or self._web.poll() is not None:
            self._web = self.stack.start_web()

    def start_worker(self) -> None:
        if self._worker is None or self._worker.poll() is not None:
            self._worker = self.stack.start_worker()

    def cut_power(self) -> str:
        """SIGKILL every process of the console. Return their ids, if all are then dead."""
        commands = [each for each in (self._web, self._worker) if each]
        parents = [psutil.Process(each.pid) for each in commands]
        family = [each.pid for one in parents for each in (one, *one.children(recursive=True))]
        for command in commands:
            self.stack.kill(command)
        return f"processes {', '.join(map(str, family))}" if all(map(has_died, family)) else ""

    def victim(self, point: Point) -> str:
        """The worker that a fault point killed, if one reached it and is dead."""
        process = self.faults.victim(point)
        return f"process {process}" if process and has_died(process) else ""

    def run_playbook(self, ticket: str) -> str:
        return self.operator.submit("triage", ticket_id=ticket)

    def run_agent(self, ticket: str) -> str:
        return self.operator.submit("support", clerk.task(ticket))

    def at_rest(self, turn_id: str) -> Any:
        """The turn, once it has ended or waits for a person."""

        def resting() -> Any:
            turn = self.operator.turn(turn_id)
            return turn if turn["status"] in AT_REST else None

        return wait_until(resting, "the turn to end or to wait for a person")

    def request(self, turn_id: str) -> Any:
        """The request for which the turn comes to wait."""
        turn = self.at_rest(turn_id)
        for request in self.reviewer.pending(turn_id):
            return request
        raise BrokenOff(f"The turn is {turn['status']}, and asks for no approval. {turn['error']}")

    def approve(self, turn_id: str) -> None:
        self.reviewer.approve(self.request(turn_id))

    def try_to_approve(self, request: Any) -> int:
        """Return the answer's HTTP status."""
        path, body = f"approvals/{request['id']}/approve", {"action_hash": request["action_hash"]}
        return self.reviewer.send("POST", path, body).status

    def finish(self, turn_id: str) -> Any:
        """Approve what the turn asks for, until it asks no more. Return it, however it ends."""
        for _ in range(MOST_APPROVALS):
            if self.at_rest(turn_id)["status"] != "awaiting_approval":
                break
            self.approve(turn_id)
        return self.at_rest(turn_id)

    def retry(self, turn_id: str, reason: str) -> None:
        self.operator.post(f"turns/{turn_id}/retry", reason=reason)

    def events(self, turn_id: str, type: str, *, of: str = "") -> list[Any]:
        """The turn's events of one type, perhaps only those of one tool."""
        tools = {each["ordinal"]: each["tool"] for each in self.operator.turn(turn_id)["items"]}
        return [
            each
            for each in self.operator.events(turn_id)
            if each["type"] == type and of in ("", tools.get(each["data"].get("ordinal")))
        ]

    def model_requests(self, ticket: str) -> list[Request]:
        return [each for each in self.model.requests if clerk.ticket_in(each) == ticket]


@contextmanager
def staged(home: Path, password: str) -> Iterator[Stage]:
    """Fill an empty folder and run it. Leaving ends every process."""
    write_home(home, TEMPLATE)
    make_var(home)
    (home / "toolkits" / "wire.py").write_text(TAP)
    with (
        ScriptedModel(api_key=new_key()) as model,
        Stack(home, {"AGENTOPS_PASSWORD": password}) as stack,
    ):
        (home / FILE).write_text(CONFIG.format(model=model.url, key_file=KEY_FILE))
        stack.run("migrate")
        stage = Stage(stack, model)
        stage.start_worker()
        stage.operator = stack.add_user("olga", "operator", "staff")
        stage.reviewer = stack.add_user("rita", "reviewer")
        stage.reset()
        yield stage


def new_key() -> str:
    return f"drill-key-{secrets.token_hex(3)}"


def has_died(process: int) -> bool:
    """Gives it a while to."""

    def is_dead() -> bool:
        try:
            return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with suppress(AssertionError):
        return wait_until(is_dead, seconds=20)
    return False
