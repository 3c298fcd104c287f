"""What `agentops verify` holds in memory, on a small record and on a large one.

Alone: python -m tests.benchmarks.verifying
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from agentops.testing import Stack
from agentops.testing.stack import COMMAND

SMALL, LARGE = 10_000, 1_000_000
EVENTS_IN_A_TURN, STEPS_IN_A_TURN = 100, 5
TARGET_RATIO = 1.1
PROJECT = Path(__file__).parents[2]
# The command says its own peak. `ru_maxrss` would also count the process that started it.
WATCHED = "from agentops.cli import main; main(); print(open('/proc/self/status').read())"


@dataclass(frozen=True)
class Verified:
    events: int
    peak_mb: float
    seconds: float


def measure_verifying(folder):
    """A signed SQLite record of each size, and the real command on it."""
    return [_measure(folder / f"verify-{events}", events) for events in (SMALL, LARGE)]


def report_verifying(small, large):
    for each in (small, large):
        print(
            f"verify, {each.events:9,} events  {each.peak_mb:6.1f} MB peak  {each.seconds:4.0f} s"
        )
    ratio = large.peak_mb / small.peak_mb
    verdict = "met" if ratio < TARGET_RATIO else "MISSED"
    print(f"  ratio of the peaks {ratio:.2f}x  target {TARGET_RATIO}: {verdict}", flush=True)


def _measure(home, events):
    home.mkdir()
    Stack(home).run("migrate")
    others = {k: v for k, v in os.environ.items() if not k.startswith(("AGENTOPS_", "DATABASE_"))}
    environment = others | {"AGENTOPS_HOME": str(home), "PYTHONPATH": str(PROJECT)}
    filling = f"from tests.benchmarks.verifying import fill; fill({events})"
    for arguments in (["shell", "--no-imports", "--command", filling], ["sign"]):
        subprocess.run([*COMMAND, *arguments], env=environment, check=True, stdout=subprocess.PIPE)
    began = time.monotonic()
    command = [sys.executable, "-c", WATCHED, "verify"]
    said = subprocess.check_output(command, env=environment, text=True)
    assert f"Events: {events:,}." in said, said
    assert "Not signed" not in said, said
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", said)[1])
    return Verified(events, peak_kb * 1024 / 1e6, time.monotonic() - began)


def fill(events):
    """Write finished turns straight into the tables. The engine would take far too long."""
    from django.db import connection, transaction

    from approvals.models import User
    from turns.models import Agent

    user = User.objects.create(username="sam")
    version = Agent.objects.create(name="bench").versions.create(number=1, kind="playbook")
    columns = "turn_id, seq, type, at, actor_id, data_text, previous_hash, hash, note"
    insert = f"INSERT INTO turns_agentevent ({columns}) VALUES ({'%s, ' * 8}'')"
    with transaction.atomic(), connection.cursor() as cursor:
        for number in range(events // EVENTS_IN_A_TURN):
            cursor.executemany(insert, _turn(version, user, str(number)))


def _turn(version, user, key):
    """Store a turn with its steps, and return the rows of its events."""
    from approvals.audit.chain import Link, digest
    from tools.base import canonical, clock
    from turns.models import AgentPlanItem, AgentTurn

    session, now = version.agent.sessions.create(key=key, owner=user), clock.now()
    turn = AgentTurn(session=session, version=version, position=1, status="completed")
    turn.requester = turn.submitted_by = turn.owner = user
    turn.ended_at = turn.deadline = now
    turn.step_limit = turn.token_limit = turn.cost_limit = 1
    blank, empty = digest(session.salt, ""), digest(session.salt, "{}")
    asked = {"requester": user.pk, "version": version.pk}
    asked["version_digest"] = digest(session.salt, version.text)
    story = [("turn_submitted", asked | {"message_digest": blank, "input_digest": empty})]
    items = []
    for ordinal in range(1, STEPS_IN_A_TURN + 1):
        texts = dict.fromkeys(["proposed_text", "arguments_text", "result_text"], "{}")
        call = {"kind": "tool", "tool": "read", "status": "committed", **texts}
        items.append(AgentPlanItem(turn=turn, ordinal=ordinal, **call))
        step = {"ordinal": ordinal}
        story += [
            ("tool_proposed", step | {"proposal_digest": digest(session.salt, "read\n{}")}),
            ("tool_started", step | {"arguments_digest": empty}),
            ("tool_completed", step | {"result_digest": empty}),
        ]
    story[-1:-1] = [("tool_progress", step)] * (EVENTS_IN_A_TURN - len(story) - 1)
    story.append(("turn_completed", {"output_digest": blank}))
    rows, stored_at = [], str(now.replace(tzinfo=None))
    for seq, (type, data) in enumerate(story, start=1):
        text, previous = canonical.spell(data), turn.last_hash
        turn.last_seq = seq
        turn.last_hash = Link(str(turn.pk), seq, type, now, user.pk, text, previous).hash
        rows.append((turn.pk.hex, seq, type, stored_at, user.pk, text, previous, turn.last_hash))
    turn.save(force_insert=True)
    AgentPlanItem.objects.bulk_create(items)
    return rows


if __name__ == "__main__":
    if sys.platform != "linux":
        sys.exit("The benchmark needs Linux, which reports peak memory in kilobytes.")
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        report_verifying(*measure_verifying(Path(scratch)))
