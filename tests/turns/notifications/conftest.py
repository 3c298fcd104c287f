import base64

import pytest

from approvals.models import User
from tests.agentops.trouble import trouble  # noqa: F401
from tests.turns.notifications.servers import HookServer, MailServer
from tools.declaration.runner import Ending
from turns.jobs.running import run_job
from turns.notifications.settings import NotificationSettings

SIGNING_SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()
SECRET_PATH = "/services/T0/B0/very-secret"
REFUND = {"order_id": "1042", "amount": "40"}


@pytest.fixture
def smtp():
    """It is not started yet."""
    server = MailServer()
    yield server
    server.stop()


@pytest.fixture
def hooks(monkeypatch):
    server = HookServer()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HOOK_URL", server.url + SECRET_PATH)
    monkeypatch.setenv("HOOK_SECRET", SIGNING_SECRET)
    yield server
    server.stop()


@pytest.fixture
def office(engine, settings, clock, smtp, hooks, monkeypatch, ravi, olga, ada):
    """Mail is set up, and everyone has an address."""
    smtp.start()
    monkeypatch.setattr("tests.support.engine.run_job", lambda job, _: run_job(job, SameThread()))
    office = Office(engine, settings, clock, smtp)
    office.configure()
    office.give_addresses()
    return office


class SameThread:
    """Lets a job see the test's uncommitted rows, which spares emptying the database each time."""

    def run(self, call, **_):
        return Ending(call())


class Office:
    def __init__(self, engine, settings, clock, smtp):
        self.engine, self.settings, self.clock, self.smtp = engine, settings, clock, smtp

    def configure(self, mail=None, **table):
        usual = {"host": "127.0.0.1", "port": self.smtp.port, "security": "none"}
        mail = {**usual, "sender": "AgentOps <agents@example.com>", **(mail or {})}
        self.settings.NOTIFICATIONS = NotificationSettings(mail=mail, **table)

    def share(self, type="webhook", *, table=None, **options):
        """One shared channel named ops, and no mail."""
        signing = {"secret_env": "HOOK_SECRET"} if type == "webhook" else {}
        channel = {"type": type, "url_env": "HOOK_URL", **signing, **options}
        self.settings.NOTIFICATIONS = NotificationSettings(
            channels={"ops": channel}, **(table or {})
        )

    def give_addresses(self):
        for name in User.objects.values_list("username", flat=True):
            User.objects.filter(username=name).update(email=f"{name}@example.com")

    def ask(self, **terms):
        """Sam asks for a refund. Return the turn and its request."""
        if terms:
            self.engine.rules({"tool": "refund_order", "effect": "require", **terms})
        turn = self.engine.run("refund", **REFUND)
        return turn, self.engine.request(turn)

    def wait(self, **time):
        """Let the burst end, or this much time pass, and do the work that is then due."""
        self.engine.run_jobs()
        self.clock.advance(**(time or {"seconds": 11}))
        self.engine.run_jobs()

    def letters(self):
        """All that is sent by the end of the burst, and was not read before."""
        self.wait()
        letters, self.smtp.letters[:] = list(self.smtp.letters), []
        return letters

    def told(self):
        """For each recipient, the subject up to its colon."""
        letters = self.letters()
        told = {
            each.recipients[0].partition("@")[0]: each["Subject"].partition("] ")[2].split(":")[0]
            for each in letters
        }
        assert len(told) == len(letters), "Someone got two letters."
        return told
