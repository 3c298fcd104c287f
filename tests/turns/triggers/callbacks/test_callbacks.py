import base64

import pytest
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from pydantic import ValidationError
from standardwebhooks import Webhook

from agentops.doctor.connections import check_connections
from agentops.doctor.findings import Status
from agentops.home.config import Config
from agentops.sdk import Run, SecretStr, ToolError, playbook, tool
from agentops.testing import wait_until
from approvals.models import TrailEntry
from tests.agentops.api.caller import REFUND, Caller, faulty_fields, problem
from tests.agentops.console.pages import turn_path, visit
from tests.support.configuring import add_settings
from tests.support.engine import Crash
from tests.turns.notifications.conftest import SameThread
from tests.turns.notifications.servers import HookServer
from turns.actions.cancel import cancel
from turns.actions.retry import retry
from turns.jobs.running import claim_job, held_job_leases, run_job, take_job_back
from turns.models import Agent, AgentTurn, BackgroundJob
from turns.models.callback import Callback
from turns.retention.erasing import erase_session
from turns.triggers.callbacks import message, sending
from turns.triggers.callbacks.asking import ask_for_callback
from turns.triggers.callbacks.settings import CallbackSettings

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()


@pytest.fixture
def receiver(monkeypatch):
    server = HookServer()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SHOP_SECRET", SECRET)
    yield server
    server.stop()


def verified(receiver):
    return [Webhook(SECRET).verify(post.body, post.headers) for post in receiver.posts]


def message_ids(receiver):
    return [post.headers["Webhook-Id"] for post in receiver.posts]


class Shop:
    """A system that has the callback `shop`."""

    def __init__(self, engine, settings, receiver, operator):
        self.engine, self.settings, self.operator = engine, settings, operator
        self.usual = {"url": f"{receiver.url}/secret-path", "secret_env": "SHOP_SECRET"}

    def configure(self, **table):
        self.settings.CALLBACKS = {"shop": CallbackSettings(**self.usual | table)}

    def submit(self, agent="refund", **input):
        turn = self.engine.submit(agent, **input or REFUND["input"])
        ask_for_callback(turn, "shop")
        return turn

    def cancelled(self):
        """The callback of a turn that has just been cancelled."""
        turn = cancel(self.submit().pk, actor=self.operator, reason="Kim changed her mind.")
        return turn.callbacks.get()

    def send(self, *callbacks):
        while job := claim_job():
            run_job(job, SameThread())
        for each in callbacks:
            each.refresh_from_db()


@pytest.fixture
def shop(engine, settings, receiver, clock, olga):
    made = Shop(engine, settings, receiver, olga)
    made.configure()
    return made


def test_a_caller_is_told_once_its_turn_ends_and_of_no_content(shop, engine, receiver, sam):
    asked = Caller(sam).post("agents/refund/order-7", REFUND | {"callback": "shop"}).json()
    turn = AgentTurn.objects.get()
    engine.work()
    shop.send()
    assert receiver.posts == []
    engine.approve(turn)
    shop.send()
    [told] = verified(receiver)
    assert told["type"] == "turn.completed"
    assert told["data"] == {
        **{key: asked[key] for key in ("id", "url", "agent", "session", "requester")},
        "seq": turn.last_seq,
        "status": "completed",
        "outcome": "done",
        "error_code": "",
        "is_erased": False,
    }
    callback = Callback.objects.get()
    assert (callback.status, message_ids(receiver)) == ("sent", [str(callback.pk)])
    assert not BackgroundJob.objects.filter(lane="callback:shop").exists()


def test_only_a_name_that_the_settings_allow_this_caller_and_agent_will_do(shop, sam, sue):
    shop.configure(agents=["refund"], callers=["sam"])
    for user, agent, body in [
        (sam, "refund", REFUND | {"callback": shop.usual["url"]}),
        (sam, "refund", REFUND | {"callback": {"url": shop.usual["url"]}}),
        (sam, "refund", REFUND | {"callback": "shop\0"}),
        (sam, "support", {"message": "Hi", "callback": "shop"}),
        (sue, "refund", REFUND | {"callback": "shop"}),
    ]:
        assert faulty_fields(Caller(user).post(f"agents/{agent}/s", body)) == ["callback"]
    assert not AgentTurn.objects.exists()
    with pytest.raises(ValidationError, match="secret_env and secret_file"):
        CallbackSettings(url=shop.usual["url"])


def test_an_idempotency_key_covers_the_callback(shop, sam):
    def submit(key, **more):
        return api.post("agents/refund/s", REFUND | more, headers={"Idempotency-Key": key})

    api = Caller(sam)
    assert [submit("a", callback="shop").status_code for _ in range(2)] == [202, 200]
    assert [submit("b").status_code, submit("b", callback=None).status_code] == [202, 200]
    for reused in (submit("a"), submit("a", callback="other"), submit("b", callback="shop")):
        assert problem(reused) == (422, "idempotency_key_reused")
    assert Callback.objects.count() == 1


def test_each_ending_has_its_own_message_and_secrets_are_masked(shop, engine, receiver, olga):
    faults = ["It is locked."]

    @tool(mode="safe_readonly")
    def log_in(password: SecretStr) -> str:
        if faults:
            raise ToolError(faults.pop())
        return f"Logged in with {password.get_secret_value()}"

    @playbook
    def enter(run: Run, password: SecretStr) -> str:
        return run.call(log_in, password=password)

    engine.install(log_in, enter)
    shop.configure(send_output=True)
    turn = shop.submit("enter", password="hunter22")
    engine.work()
    retry(turn.pk, actor=olga)
    engine.work()
    shop.send()  # Only now, when the turn's row no longer says that it failed.
    failed, completed = (each["data"] for each in verified(receiver))
    assert (failed["status"], failed["output_text"]) == ("failed", "")
    assert "It is locked." in failed["error"]
    assert (completed["output_text"], completed["error"]) == ("Logged in with ••••••••", "")
    assert failed["seq"] < completed["seq"]
    assert len(set(message_ids(receiver))) == 2


def test_erased_and_overlong_content_is_left_out(shop, receiver, ada, monkeypatch):
    shop.configure(send_output=True)
    shop.cancelled()
    erase_session(shop.cancelled().turn.session_id, actor=ada, reason="She asked.")
    shop.send()
    monkeypatch.setattr(message, "LONGEST_TEXT", 10)
    shop.send(shop.cancelled())
    kept, erased, long = (each["data"] for each in verified(receiver))
    assert (kept["status"], kept["error"]) == ("cancelled", "Kim changed her mind.")
    assert (erased["is_erased"], erased["session"], erased["error"]) == (True, None, None)
    assert (long["is_erased"], long["error"]) == (False, None)


def test_an_ending_that_is_rolled_back_tells_nobody(shop, receiver, olga):
    turn = shop.submit()
    with transaction.atomic():
        cancel(turn.pk, actor=olga)
        transaction.set_rollback(True)
    shop.send()
    assert (turn.callbacks.get().status, receiver.posts) == ("waiting", [])


def test_it_backs_off_for_a_bounded_time_and_can_be_retried(shop, receiver, clock, olga, caplog):
    shop.configure(retry_hours=1)
    receiver.answers += [503] * 50
    callback, waits = shop.cancelled(), []
    shop.send(callback)
    while callback.status == "queued":
        waits.append((callback.due_at - clock.now()).total_seconds())
        clock.advance(seconds=waits[-1])
        shop.send(callback)
    assert waits[0] < 5 < 600 < max(waits)
    assert 3500 < sum(waits) < 3601
    assert (callback.status, callback.attempts) == ("failed", len(receiver.posts))

    receiver.answers.clear()
    page = visit(olga, "/admin/callbacks/", {"status": "failed"})
    assert "The server answered with status 503." in page.rows[0]
    assert "secret-path" not in page.html + caplog.text
    assert "All clear" in page.press("Retry").text
    assert "Only a callback that failed" in page.press("Retry").text
    shop.send(callback)
    assert (callback.status, callback.error) == ("sent", "")
    assert len({post.body for post in receiver.posts}) == len(set(message_ids(receiver))) == 1
    assert TrailEntry.objects.get(type="delivery_retried").actor == olga


def test_what_cannot_be_sent_says_why(shop, receiver, settings):
    def outcome(answer=200, **table):
        callback = shop.cancelled()
        shop.configure(**table)
        if answer is None:
            settings.CALLBACKS = {}
        receiver.answers[:] = [answer]
        shop.send(callback)
        BackgroundJob.objects.all().delete()
        shop.configure()
        return f"{callback.status}: {callback.error}"

    assert outcome(302).startswith("failed: The server answered with status 302. Redirects are")
    assert outcome(agents=["support"]) == "failed: This callback is no longer for this agent."
    assert outcome(secret_env="UNSET").startswith("queued: There is no usable signing secret.")
    assert outcome(None) == "queued: The worker's agentops.toml does not have this callback."
    assert [post.path for post in receiver.posts] == ["/secret-path"]
    assert outcome("drip", timeout_seconds=0.1).startswith("queued: The server did not answer")


@pytest.mark.parametrize(("dies_in", "posts"), [("_conclude", 2), ("_store", 1)])
def test_a_worker_lost_after_the_post_sends_no_other_message(
    shop, receiver, clock, monkeypatch, dies_in, posts
):
    def die(*_):
        raise Crash

    callback = shop.cancelled()
    module = sending.__name__ if dies_in == "_conclude" else run_job.__module__
    with monkeypatch.context() as patch:
        patch.setattr(f"{module}.{dies_in}", die)
        with pytest.raises(Crash):
            shop.send()
    take_job_back(*held_job_leases(), is_dead=True)
    clock.advance(seconds=5)
    shop.send(callback)
    assert (callback.status, message_ids(receiver)) == ("sent", [str(callback.pk)] * posts)


def test_only_operators_of_the_agents_team_see_and_retry(shop, receiver, sam, olga):
    receiver.answers.append(410)
    shop.send(callback := shop.cancelled())
    shop.submit()
    api, staff, path = Caller(olga), Caller(sam), f"callbacks/{callback.pk}"
    assert api.ids(f"callbacks?status=failed&turn={callback.turn_id}") == [str(callback.pk)]
    assert staff.get("callbacks").status_code == staff.post(f"{path}/retry").status_code == 403

    finance = Group.objects.create(name="finance")
    Agent.objects.filter(name="refund").update(team=finance)
    assert api.ids("callbacks") == visit(olga, "/admin/callbacks/").rows == []
    assert api.get(path).status_code == api.post(f"{path}/retry").status_code == 404
    olga.groups.add(finance)
    assert api.post(f"{path}/retry").json()["status"] == "queued"
    assert problem(api.post(f"{path}/retry")) == (409, "not_retryable")


def test_the_lists_make_as_many_queries_for_twenty_rows_as_for_two(shop, olga):
    api = Caller(olga)

    def queries(count):
        while Callback.objects.count() < count:
            shop.cancelled()
        api.get("callbacks")  # A token's first use is noted.
        with CaptureQueriesContext(connection) as made:
            assert len(visit(olga, "/admin/callbacks/").rows) == len(api.ids("callbacks")) == count
        return len(made)

    assert queries(2) == queries(20)


def test_a_passphrase_is_not_cut_down_to_a_short_key(shop, receiver, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", "$a!b%(&)?*#@")
    shop.send(callback := shop.cancelled())
    assert (callback.status, receiver.posts) == ("queued", [])
    assert "must be whsec_ and then Base64" in callback.error
    found = check_connections(Config(callbacks=shop.settings.CALLBACKS), shop.settings.HOME)
    assert (Status.FAULT, f"callbacks.shop: {callback.error}") in found


def test_receivers_whose_long_names_begin_alike_do_not_wait_for_each_other(shop, engine, olga):
    for region in ("eu", "us"):
        turn = engine.submit("refund", **REFUND["input"])
        Callback.objects.create(turn=turn, name=f"order-management-system-{region}")
        cancel(turn.pk, actor=olga, reason="Not needed")
    running = {job.pk for job in iter(claim_job, None)}
    assert running >= set(Callback.objects.values_list("job_id", flat=True))


def test_a_turns_page_shows_its_callback_to_operators_alone(shop, engine, olga):
    def shown():
        return visit(olga, turn_path(turn))["callbacks"].text

    turn = shop.submit()
    assert "shop Awaiting the turn" in shown()
    cancel(turn.pk, actor=olga, reason="Not needed")
    shop.configure(agents=["support"])
    shop.send()
    assert "shop Failed" in shown()
    assert "no longer for this agent" in shown()
    assert 'id="callbacks"' not in visit(engine.requester, turn_path(turn)).html


SETTINGS = """
[callbacks.shop]
url = "{url}"
secret_file = "shop.key"
timeout_seconds = 60

[schedules.yearly]
agent = "call_tool"
cron = "0 0 1 {month} *"
input = {{ tool = "get_order", arguments = {{ order_id = "7" }} }}
callback = "shop"
"""


@pytest.mark.processes
def test_a_real_schedule_calls_back_though_its_worker_is_killed_mid_post(stack, home, receiver):
    (home / "shop.key").write_text(SECRET)
    month = (stack.clock.now().month + 5) % 12 + 1
    add_settings(home, SETTINGS.format(url=receiver.url, month=month))
    receiver.answers.append("drip")
    worker = stack.start_worker()
    stack.start_web()
    wait_until(lambda: stack.olga.get("schedules/yearly")["is_in_force"], "the scheduler")
    stack.clock.advance(days=366)
    wait_until(lambda: receiver.posts, "the first post")
    stack.kill(worker)
    stack.start_worker()
    [sent] = wait_until(lambda: stack.olga.get("callbacks?status=sent")["results"], "the second")
    [run] = stack.olga.get("schedules/yearly/runs")["results"]
    assert message_ids(receiver) == [sent["id"]] * 2
    assert [each["data"]["id"] for each in verified(receiver)] == [run["turn"]] * 2
