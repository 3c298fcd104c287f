"""What a pooled MCP call adds to its step, beside an empty Python tool in the same rounds.

    python -m tests.benchmarks.mcp_calls [ROUNDS]

Each figure is a worker's whole time on a turn of one call: the gate with its live check, the call,
the server's own work and the records.
"""

import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from pathlib import Path

from agentops.testing import Stack, wait_until
from tests.support.postgres import Postgres

PROJECT = Path(__file__).parents[2]
DESK = PROJECT / "tests/tools/toolkits/mcp/desk.py"
TARGET, WARM_UP = 20, 10
SERVERS = ("stdio", "http")
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
SETTINGS = """
[mcp.stdio]
command = {command}
tools.read = {{ mode = "safe_readonly", flows = [] }}

[mcp.http]
url = "http://127.0.0.1:{port}/mcp"
tools.read = {{ mode = "safe_readonly", flows = [] }}
"""
TOOLKIT = """
from agentops.sdk import Run, playbook, tool

@tool(mode="safe_readonly")
def python__read(text: str) -> None: ...

@tool
def python__write(text: str) -> None: ...

@playbook
def one_call(run: Run, name: str) -> None:
    run.call(name, text="Hi")
"""


def run(folder, rounds=60):
    (home := folder / "mcp").joinpath("toolkits").mkdir(parents=True)
    (home / "toolkits/empty.py").write_text(TOOLKIT)
    tools = [{"name": name, "inputSchema": SCHEMA} for name in ("read", "write")]
    (folder / "tools.json").write_text(json.dumps(tools))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, str(DESK), str(folder)]
    (home / "agentops.toml").write_text(SETTINGS.format(command=json.dumps(command), port=port))
    with subprocess.Popen([*command, str(port)]) as server, Postgres() as postgres:
        try:
            wait_until(lambda: _listens(port), "the HTTP server")
            url = postgres.url(postgres.create_database())
            stack = Stack(home, {"DATABASE_URL": url, "PYTHONPATH": str(PROJECT)})
            stack.run("migrate")
            script = f"from tests.benchmarks.mcp_calls import measure; measure({rounds})"
            printed = stack.run("shell", "--no-imports", "--command", script).stdout
        finally:
            server.terminate()
    _report(json.loads(printed.splitlines()[-1]), rounds)


def measure(rounds):
    """In a process of the installation, where Django is set up. It prints the milliseconds."""
    from agentops.home.loading import load_home
    from approvals.models import ApprovalRequest
    from approvals.people.accounts import create_user
    from tools.declaration.runner import Runner
    from turns.actions.approve import approve
    from turns.actions.submit import submit
    from turns.engine.driver import drive
    from turns.engine.leases import claim
    from turns.workers.tasks import PLANNERS

    def work():
        turn, began = claim(), time.perf_counter()
        drive(turn, PLANNERS[turn.kind], runner)
        return turn.status, (time.perf_counter() - began) * 1000

    load_home()
    sam = create_user("sam", password=uuid.uuid4().hex, roles=["staff"])
    rita = create_user("rita", password=uuid.uuid4().hex, roles=["reviewer"])
    names = [f"{where}__{kind}" for kind in ("read", "write") for where in ("python", *SERVERS)]
    samples, runner = defaultdict(list), Runner()
    for name in names * (WARM_UP + rounds):
        key = uuid.uuid4().hex
        submit("one_call", session_key=key, requester=sam, message="", input={"name": name})
        status, milliseconds = work()
        if name.endswith("write"):
            request = ApprovalRequest.objects.pending().get()
            approve(request.pk, reviewer=rita, seen_hash=request.action_hash)
            status, milliseconds = work()
        assert status == "completed", (name, status)
        samples[name].append(milliseconds)
    print(json.dumps({name: each[WARM_UP:] for name, each in samples.items()}))


def _report(samples, rounds):
    for kind, words in [("read", "A read"), ("write", "An approved write")]:
        empty = statistics.median(samples[f"python__{kind}"])
        for server in SERVERS:
            added = statistics.median(samples[f"{server}__{kind}"]) - empty
            print(
                f"  {words} over {server} adds {added:.1f} ms to {empty:.1f} ms  target {TARGET}: "
                f"{'met' if added < TARGET else 'MISSED'}  (medians of {rounds})",
                flush=True,
            )


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        run(Path(scratch), *map(int, sys.argv[1:]))
