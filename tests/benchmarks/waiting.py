"""What the same workers hold with few turns waiting, and then with many."""

import shutil
import time
from dataclasses import dataclass

import psutil
import psycopg

from agentops.testing import Stack, wait_until
from tests.benchmarks.latency import HOME
from tests.support.postgres import Postgres

FEW, MANY = 10, 10_000
WARM_UP = 1000
IDLE_SECONDS = 10
PRELUDE = """
import uuid
from agentops.home.loading import load_home
from approvals.models import User
from turns.actions.cancel import cancel
from turns.actions.submit import submit
from turns.models import AgentTurn
load_home()
sam = User.objects.get(username="sam")
"""
SUBMIT = """
for number in range({count}):
    submit("wait", session_key=uuid.uuid4().hex, requester=sam, input={{"way": number % 4}})
"""
CANCEL = """
for turn in AgentTurn.objects.all():
    cancel(turn.pk, actor=sam)
"""
WAITING = "SELECT count(*) FROM turns_agentturn WHERE status IN ('waiting', 'awaiting_approval')"
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'agentops'"


@dataclass(frozen=True)
class Held:
    megabytes: float
    connections: int
    cpu_percent: float


def measure_waiting(folder):
    home = shutil.copytree(HOME, folder / "waiting")
    with Postgres() as postgres:
        url = postgres.url(postgres.create_database())
        with (
            Stack(home, {"DATABASE_URL": url}) as stack,
            psycopg.connect(url, autocommit=True) as db,
        ):

            def count(statement):
                return db.execute(statement).fetchone()[0]

            def fill_to(total):
                while (waiting := count(WAITING)) < total:
                    more = min(500, total - waiting)
                    stack.run("shell", "--command", PRELUDE + SUBMIT.format(count=more))
                    wait_until(lambda n=waiting + more: count(WAITING) == n, seconds=600)

            stack.run("migrate")
            stack.add_user("sam", "staff")
            stack.add_user("rita", "reviewer")
            watchdog = psutil.Process(stack.start_worker().pid)
            fill_to(WARM_UP)  # A fork's memory grows with its first work, whatever that is.
            stack.run("shell", "--command", PRELUDE + CANCEL)
            held = []
            for total in (FEW, MANY):
                fill_to(total)
                held.append(_idle([watchdog, *watchdog.children(recursive=True)], count))
            return held


def _idle(processes, count):
    for each in processes:
        each.cpu_percent()
    time.sleep(IDLE_SECONDS)
    cpu_percent = sum(each.cpu_percent() for each in processes)
    megabytes = sum(each.memory_full_info().pss for each in processes) / 1e6
    return Held(megabytes, count(CONNECTIONS), cpu_percent)
