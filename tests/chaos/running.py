"""One run: people work, faults strike at an even pace among the turns, and then the audit."""

import random
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg

from agentops.testing import ScriptedModel, Stack
from tests.chaos.audit import audit, effects_of
from tests.chaos.havoc import LEASE_SECONDS, Havoc
from tests.chaos.people import People, clerk
from tests.support.outside import Outside
from tests.support.postgres import Postgres

HERE = Path(__file__).parent
CONFIG = """
[providers.anthropic]
base_url = "{model}"
[workers]
processes = 3
lease_seconds = {lease}
"""
MOST_UNFINISHED = 20
QUIET_SECONDS = 60
UNFINISHED = (
    "SELECT count(*) FROM turns_agentturn "
    "WHERE status NOT IN ('completed', 'failed', 'cancelled', 'needs_operator')"
)


@dataclass(frozen=True)
class Plan:
    turns: int = 1000
    kills: int = 200
    freezes: int = 10
    restarts: int = 10
    seed: int = 1
    """It fixes the work and the order of the faults. Their timing is the machine's."""
    sabotage: str = ""


@dataclass(frozen=True)
class Report:
    faults: Counter
    statuses: dict
    effects: int
    doubts_settled: dict
    broken: dict

    @property
    def failures(self):
        return {promise: len(cases) for promise, cases in self.broken.items() if cases}


def run(plan, folder):
    home = shutil.copytree(HERE / "home", folder / "home")
    if plan.sabotage:
        shutil.copy(HERE / "sabotage" / f"{plan.sabotage}.py", home / "toolkits")
    with Postgres(durable=True) as postgres, ScriptedModel() as model:
        model.otherwise = clerk
        (home / "agentops.toml").write_text(CONFIG.format(model=model.url, lease=LEASE_SECONDS))
        url = postgres.url(postgres.create_database())
        keys = {"DATABASE_URL": url, "ANTHROPIC_API_KEY": model.api_key}
        with Stack(home, {**keys, "PYTHONPATH": str(HERE.parents[1])}) as stack:
            stack.run("migrate")
            people = People(stack, random.Random(plan.seed))
            havoc = Havoc(stack, postgres, random.Random(plan.seed))
            database = partial(query, url)
            Pace(plan, people, havoc, database).play()
            effects = effects_of(Outside(home).entries("ledger"))
            return Report(
                havoc.done,
                dict(database("SELECT status, count(*) FROM turns_agentturn GROUP BY 1")),
                effects.total(),
                dict(
                    database(
                        "SELECT CASE type WHEN 'tool_started' THEN 'resend' "
                        "ELSE data_text::json->>'by' END, count(*) FROM turns_agentevent "
                        "WHERE type = 'doubt_resolved' OR data_text LIKE '%\"resend\":true%' "
                        "GROUP BY 1"
                    )
                ),
                audit(stack, database, people, effects),
            )


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        return connection.execute(statement).fetchall()


class Pace:
    """Submissions and faults wait for each other, so that neither runs out first."""

    def __init__(self, plan, people, havoc, database):
        self.plan, self.people, self.database = plan, people, database
        self.faults = [havoc.kill] * plan.kills + [havoc.freeze] * plan.freezes
        self.faults += [havoc.restart] * plan.restarts
        havoc.dice.shuffle(self.faults)
        self.allowed, self.is_over = 0, threading.Event()

    def play(self):
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(self._work)
            try:
                for number, fault in enumerate(self.faults, start=1):
                    self._strike(fault, number, working)
                self.allowed = self.plan.turns
                self._wait_for_quiet(working)
            finally:
                self.is_over.set()
            working.result()

    def _strike(self, fault, number, working):
        share = self.plan.turns * number // (len(self.faults) + 2)
        while len(self.people.submitted) < self.allowed and not working.done():
            time.sleep(0.05)
        self.allowed = max(self.allowed, share)
        while not working.done() and not fault():
            self.allowed += self.allowed == len(self.people.submitted)  # It needs work to strike.

    def _work(self):
        while not self.is_over.is_set():
            is_allowed = len(self.people.submitted) < self.allowed
            if is_busy := is_allowed and self._unfinished() < MOST_UNFINISHED:
                self.people.submit()
            if not self.people.review() and not is_busy:
                time.sleep(0.1)

    def _unfinished(self):
        with suppress(psycopg.OperationalError):
            return self.database(UNFINISHED)[0][0]
        return 0

    def _wait_for_quiet(self, working):
        """Until all is done, or nothing has moved for so long that the audit should say why."""
        last, since = None, time.monotonic()
        while not working.done() and time.monotonic() - since < QUIET_SECONDS:
            state = (max(0, self.plan.turns - len(self.people.submitted)), self._unfinished())
            if state != last:
                last, since = state, time.monotonic()
            elif state == (0, 0) and time.monotonic() - since > LEASE_SECONDS:
                return
            time.sleep(0.25)
