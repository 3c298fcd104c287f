"""How long the console's pages take with 100 turns, and then with 100,000.

Alone: python -m tests.benchmarks.pages
"""

import http.client
import json
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks.crowd import CAST, crowd, perform

ROUNDS, WARM_UP, TARGET_MS = 40, 3, 200
PAGES = [
    ("Inbox", "rita", "inbox/"),
    ("Inbox, closed", "rita", "inbox/?show=closed"),
    ("Inbox, search", "rita", "inbox/?show=closed&q={rare}"),
    ("A request", "rita", "requests/{request}/"),
    ("Home, reviewer", "rita", ""),
    ("Home, staff", "sam", ""),
    ("Home, operator", "olga", ""),
    ("My requests", "sam", "mine/"),
    ("Turns", "olga", "turns/"),
    ("Turns, page 20", "olga", "turns/?page=20"),
    ("Turns, filtered", "olga", "turns/?outcome=declined&agent=refund"),
    ("Turns, reviewer", "rita", "turns/"),
    ("Search, rare value", "olga", "turns/?q={rare}"),
    ("Search, common word", "olga", "turns/?q=customer"),
    ("Search, no match", "olga", "turns/?q=zebra"),
    ("Search, a key", "olga", "turns/?q={key}"),
    ("Search, staff", "sam", "turns/?q={rare}"),
    ("A turn", "olga", "turns/{turn}/"),
    ("A turn of 200 steps", "olga", "turns/{long}/"),
    ("Failures", "olga", "failures/"),
    ("Audit", "olga", "audit/"),
    ("Tools", "olga", "tools/"),
    ("Dashboard, 90 days", "olga", "dashboard/?range=90d"),
    ("Dashboard, 30 days", "nima", "dashboard/?range=30d"),
]


def run(folder):
    with crowd(folder) as stack:
        stack.start_web()
        few = measure(stack)
        perform(stack, "tests.benchmarks.crowd.multiply")
        many = measure(stack)
    for name, slow in many.items():
        verdict = "met" if slow < TARGET_MS else "MISSED"
        ratio = f"{slow / few[name]:.1f}x of {few[name]:.0f}"
        print(f"{name:24}p95 {slow:4.0f} ms  {ratio:14} target {TARGET_MS}: {verdict}", flush=True)


def measure(stack):
    perform(stack, f"{__spec__.name}.prepare")
    known = json.loads((stack.home / "known.json").read_text())
    print(f"{known['turns']:,} turns, {known['events']:,} events", flush=True)
    return {
        name: _p95(stack.port, f"/admin/{path.format(**known)}", known["cookies"][user])
        for name, user, path in PAGES
    }


def prepare():
    """Bring the dashboard up to date as a worker would, log in, and pick the records to open."""
    from django.conf import settings
    from django.db import connection

    from agentops.home.loading import load_home
    from agentops.sdk import Run
    from approvals.models import ApprovalRequest, User
    from tests.agentops.console.pages import client_of
    from tests.support.engine import Engine
    from tools.declaration.registry import loaded_tools
    from turns.models import AgentEvent, AgentPlanItem, AgentTurn
    from turns.reports.figures.filling import catch_up

    def busy(run: Run) -> None:
        for number in range(200):
            run.call(loaded_tools["get_order"], order_id=str(number))

    load_home()
    User.objects.filter(username="nima").update(time_zone="Asia/Kathmandu")  # 45 minutes off.
    long = Engine(User.objects.get(username="sam"), None).play(busy)
    while catch_up():
        pass
    connection.cursor().execute("VACUUM ANALYZE")
    writes = AgentPlanItem.objects.filter(tool="refund_order", status="committed")
    write = writes.earliest("started_at")
    clients = {each.username: client_of(each) for each in User.objects.filter(username__in=CAST)}
    name = settings.SESSION_COOKIE_NAME
    known = {
        "cookies": {user: f"{name}={each.cookies[name].value}" for user, each in clients.items()},
        "turns": AgentTurn.objects.count(),
        "events": AgentEvent.objects.count(),
        "turn": str(write.turn_id),
        "long": str(long.pk),
        "key": write.idempotency_key,
        "rare": write.arguments["order_id"].replace("#", "%23"),
        "request": str(ApprovalRequest.objects.pending().earliest("expires_at").pk),
    }
    (settings.HOME / "known.json").write_text(json.dumps(known))


def _p95(port, path, cookie):
    samples = []
    for _ in range(WARM_UP + ROUNDS):
        began = time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as server:
            server.request("GET", path, headers={"Cookie": cookie})
            response = server.getresponse()
            response.read()
        assert response.status == 200, (path, response.status)
        samples.append((time.perf_counter() - began) * 1000)
    return statistics.quantiles(samples[WARM_UP:], n=20, method="inclusive")[-1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        run(Path(scratch))
