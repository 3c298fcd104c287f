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
COPY = """
import copy
from turns.models import SessionContext
originals = list(AgentTurn.objects.select_related("session"))
turns = [copy.copy(originals[number % len(originals)]) for number in range({count})]
sessions = [copy.copy(turn.session) for turn in turns]
for turn, session in zip(turns, sessions):
    turn.pk = session.pk = uuid.uuid4()
    session.key, session.current_turn_id, turn.session = str(turn.pk), None, session
SessionContext.objects.bulk_create(sessions, batch_size=500)
AgentTurn.objects.bulk_create(turns, batch_size=500)
"""
WAITING = "SELECT count(*) FROM turns_agentturn WHERE status IN ('waiting', 'awaiting_approval')"
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'agentops'"


@dataclass(frozen=True)
class Held:
    megabytes: float
    private_megabytes: float
    connections: int
    cpu_percent: float


def measure_waiting(folder, *, by_copying=False):
    """Copied rows show the cost of waiting alone, without that of having run the turns."""
    home = shutil.copytree(HOME, folder / f"waiting-{by_copying}")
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
            if not by_copying:
                fill_to(WARM_UP)  # A fork's memory grows with its first work, whatever that is.
                stack.run("shell", "--command", PRELUDE + CANCEL)
            held = []
            for total in (FEW, MANY):
                if by_copying and held:
                    stack.run("shell", "--command", PRELUDE + COPY.format(count=MANY - FEW))
                fill_to(total)
                held.append(_idle([watchdog, *watchdog.children(recursive=True)], count))
            return held


def _idle(processes, count):
    for each in processes:
        each.cpu_percent()
    time.sleep(IDLE_SECONDS)
    cpu_percent = sum(each.cpu_percent() for each in processes)
    sizes = [each.memory_full_info() for each in processes]
    shared, private = sum(each.pss for each in sizes), sum(each.uss for each in sizes)
    return Held(shared / 1e6, private / 1e6, count(CONNECTIONS), cpu_percent)
