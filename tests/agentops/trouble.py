"""Stages each kind of trouble through the real engine, for the console's and the API's tests."""

import uuid

import pytest
from django.conf import settings as django_settings
from django.db.models.functions import Now

from agentops.home.loading import load_home
from agentops.sdk import Retry, Retryable, Run, ToolError, playbook, tool
from agentops.testing import Reply, call
from tools.declaration.runner import Runner
from turns.actions.approve import approve
from turns.actions.pause import pause
from turns.jobs.running import claim_job, run_job
from turns.models import WorkerCluster
from turns.models.turn import STATE_VERSION
from turns.providers.settings import ModelSettings

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def trouble(engine, settings, olga):
    return Trouble(engine, settings, olga)


def fails_until_mended(job, flag):
    if not (django_settings.HOME / flag).exists():
        raise ToolError("The export folder is missing.")
    return {"exported": 3}


class Trouble:
    def __init__(self, engine, settings, operator):
        self.engine, self.settings, self.operator = engine, settings, operator
        self.is_mended, self.payments, self.receipt = False, 0, None

    def doubt(self, *, has_hook=False, crash=None, **options):
        """A payment that went through and then raised. With `crash`, it lost its worker."""

        @tool(summary="Pay {payee}", **options)
        def pay(payee: str) -> object:
            self.payments += 1
            if not (crash or self.is_mended):
                raise OSError(f"The bank hung up. {MARKUP}")
            return "Paid"

        if has_hook:
            pay.reconcile(lambda: self.receipt)

        @playbook
        def payout(run: Run) -> object:
            return run.call(pay, payee="Kim")

        self.engine.install(pay, payout)
        turn = self.engine.run("payout")
        request = self.engine.request(turn)
        approve(request.pk, reviewer=self.engine.reviewer, seen_hash=request.action_hash)
        if crash:
            self.engine.crash("write_returned", is_dead=crash == "dead")
        self.engine.work(turn)
        return turn, turn.items.get()

    def failures(self, count, name="read_prices"):
        @tool(name=name, mode="safe_readonly")
        def read() -> str:
            if not self.is_mended:
                raise ToolError(f"The price list is locked. {MARKUP}")
            return "5.00"

        @playbook
        def audit(run: Run) -> str:
            return run.call(read)

        self.engine.install(read, audit)
        return [self.engine.run("audit") for _ in range(count)]

    def outage(self):
        """Five turns open the circuit of the tool `step`. Return the sixth, which it holds."""
        slow = {"first_probe_seconds": 3600, "longest_probe_seconds": 3600}
        self.settings.CIRCUITS = self.settings.CIRCUITS.model_copy(update=slow)

        def fetch() -> str:
            if not self.is_mended:
                raise Retryable("The carrier is down.", retry_after=3000)
            return "Fetched"

        self.engine.attempt(fetch, mode="safe_readonly", retry=Retry(attempts=9))
        return [self.engine.again()[0] for _ in range(5)][-1]

    def question(self, type=int, *, to="", text="How many boxes?"):
        def pack(run: Run) -> object:
            return run.ask(text, type, to=to)

        turn = self.engine.play(pack)
        return turn, turn.items.get().question

    def signal(self):
        def ship(run: Run) -> object:
            return run.wait_for("scanned")

        return self.engine.play(ship)

    def step_limit(self):
        def count(run: Run) -> int:
            return len([run.uuid() for _ in range(3)])

        return self.engine.play(count, limits={"steps": 2})

    def spent_budget(self, model, clock):
        """The support agent spends its budget of a dollar on the turn's first model call."""
        clock.advance(hours=24 - clock.now().hour)  # Far from the next midnight.
        prices = ModelSettings(prices={"input": 1000, "output": 0})
        self.settings.MODELS = {self.settings.DEFAULT_MODEL: prices}
        agent = "---\ntools: [get_order]\nowner: olga\nlimits: {daily_cost: 1}\n---\nHi"
        (self.settings.HOME / "agents/support.md").write_text(agent)
        load_home()
        look = Reply([call("get_order", {"order_id": "1"})], input_tokens=1000, output_tokens=0)
        model.script(look, "Done.")
        return self.engine.run("support", "Look")

    def cluster(self, **fields):
        usual = {"host": "box", "pid": 7, "processes": 4, "busy": 1, "seen_at": Now()}
        fields = {**usual, "state_version": STATE_VERSION, **fields}
        return WorkerCluster.objects.create(name=uuid.uuid4().hex, **fields)

    def of_every_kind(self):
        name = f"read_{uuid.uuid4().hex}"
        self.doubt(name=f"pay_{name}")
        self.failures(1, name)
        self.question(to=self.operator.username)
        self.cluster()
        pause("tool", name, actor=self.operator)

    def run_jobs(self):
        """A job runs on a thread of its own, so the test needs `transactional_db`."""
        while job := claim_job():
            with Runner() as runner:
                run_job(job, runner)
