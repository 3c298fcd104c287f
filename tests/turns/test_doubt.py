"""A write whose outcome is unknown is settled by evidence, a safe resend, or an operator."""

import asyncio
import threading

import pytest

from agentops.sdk import Retry, Retryable, ToolContext, ToolError, tool
from agentops.testing import Point, call
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Runner
from turns.actions.approve import approve
from turns.actions.cancel import cancel
from turns.actions.pause import pause, resume
from turns.actions.resolve import doubts, look_again, resolve
from turns.engine.doubt import looking
from turns.engine.doubt.evidence import Report, keep_late_report, note_death
from turns.engine.interrupts import Overran
from turns.engine.processes import process_name
from turns.engine.results import Result
from turns.models import AgentPlanItem

REFUND = {"order_id": "1042", "amount": "40"}


class Bank:
    """Each call follows the script: whether it pays, and then what it raises."""

    def __init__(self, *script):
        self.script, self.keys, self.paid = list(script), [], 0

    def pay(self, ctx: ToolContext) -> str:
        pays, error = self.script.pop(0) if self.script else (True, None)
        self.keys.append(ctx.idempotency_key)
        self.paid += pays
        if error:
            raise error
        return "Paid"

    def find(self) -> str | None:
        return "Found" if self.paid else None


LOST_ANSWER, LOST_REQUEST = (True, OSError("Reset.")), (False, OSError("Reset."))


def lose_a_refund(engine, point, **options):
    turn = engine.run("refund", **REFUND)
    request = engine.request(turn)
    approve(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash)
    engine.crash(point, **options)
    return turn, turn.items.get(ordinal=2)


def test_reconcile_finds_the_effect(engine):
    bank = Bank(LOST_ANSWER)
    turn, _ = engine.attempt(bank.pay, reconcile=bank.find, idempotent=True)
    assert (turn.output_text, len(bank.keys)) == ("Found", 1)
    assert turn.events.get(type="doubt_resolved").data["by"] == "reconcile"


def test_the_hook_gets_the_key_and_the_approved_facts(engine):
    def find(ctx: ToolContext) -> str:
        return f"{ctx.idempotency_key} {ctx.facts}"

    turn, item = engine.attempt(Bank(LOST_ANSWER).pay, reconcile=find, facts=lambda: {"a": 1})
    assert turn.output_text == f"{item.idempotency_key} {{'a': 1}}"


@pytest.mark.parametrize(("arrives", "output", "calls"), [(True, "Found", 1), (False, "Paid", 2)])
def test_finding_nothing_counts_only_after_the_timeout(engine, clock, arrives, output, calls):
    bank = Bank(LOST_REQUEST)
    turn, item = engine.attempt(bank.pay, reconcile=bank.find, timeout=600)
    assert (turn.status, turn.waiting_for, item.status) == ("waiting", "evidence", "in_doubt")

    bank.paid += arrives
    clock.advance(seconds=601)
    engine.work(turn)
    assert (turn.output_text, bank.paid, turn.links.count()) == (output, 1, 1)
    assert bank.keys == [item.idempotency_key] * calls


def test_finding_nothing_does_not_count_while_the_worker_may_be_alive(engine, clock, outside):
    loaded_tools["refund_order"].reconcile(lambda: None)
    turn, _ = lose_a_refund(engine, Point.WRITE_INTENDED, is_dead=False)
    clock.advance(hours=1)
    engine.work(turn)
    assert (turn.status, outside.refunds) == ("needs_operator", [])

    note_death(process_name())
    engine.work(turn)
    assert (turn.status, outside.refunds) == ("completed", [("1042", "40")])


def test_a_hook_is_not_believed_once_its_tool_points_elsewhere(engine, clock):
    bank = Bank(LOST_REQUEST)
    turn, _ = engine.attempt(bank.pay, reconcile=bank.find, destination="old")
    moved = tool(name="step", destination="new")(bank.pay)
    moved.reconcile(bank.find)
    engine.install(moved)
    clock.advance(hours=1)
    engine.work(turn)
    assert (turn.status, len(bank.keys)) == ("needs_operator", 1)


def test_a_failing_hook_is_tried_a_few_times_and_proves_nothing(engine, clock):
    bank, looks = Bank(LOST_ANSWER), []
    turn, _ = engine.attempt(bank.pay, reconcile=lambda: looks.append(1) or 1 / 0)
    for _ in range(10):
        clock.advance(hours=1)
        engine.work(turn)
    assert (turn.status, len(bank.keys), len(looks)) == ("needs_operator", 1, 4)
    assert "ZeroDivisionError" in turn.events.filter(type="doubt_remains").last().note


def test_a_write_that_never_takes_effect_runs_out_of_attempts(engine, clock):
    bank = Bank(*[LOST_REQUEST] * 9)
    turn, _ = engine.attempt(bank.pay, reconcile=bank.find, retry=Retry(attempts=3))
    for _ in range(9):
        clock.advance(hours=1)
        engine.work(turn)
    assert (turn.status, turn.outcome, len(bank.keys)) == ("failed", "not_done", 3)


def test_an_idempotent_write_is_sent_again_under_its_key(engine):
    bank = Bank(LOST_ANSWER, (False, None))
    turn, item = engine.attempt(bank.pay, idempotent=True)
    assert (turn.output_text, bank.keys) == ("Paid", [item.idempotency_key] * 2)
    assert turn.events.filter(type="tool_started").last().data["resend"] is True


@pytest.mark.parametrize(
    ("error", "calls"), [(ToolError("Duplicate."), 2), (Retryable(), 5), (OSError(), 5)]
)
def test_a_resend_that_fails_leaves_the_doubt(engine, clock, error, calls):
    bank = Bank(LOST_ANSWER, *[(False, error)] * 9)
    turn, item = engine.attempt(bank.pay, idempotent=True)
    for _ in range(9):
        clock.advance(minutes=10)
        engine.work(turn, item)
    assert (turn.status, item.status, len(bank.keys)) == ("needs_operator", "in_doubt", calls)


def test_a_refused_resend_is_followed_by_another_look(engine):
    bank, looks = Bank(LOST_ANSWER, (False, ToolError("Duplicate."))), [None, "Found"]
    turn, _ = engine.attempt(bank.pay, reconcile=lambda: looks.pop(0), idempotent=True)
    assert turn.output_text == "Found"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda clock, outside, rita: clock.advance(hours=25), "forgotten its key"),
        (lambda clock, outside, rita: outside.set("balance-1042", 460), "The facts changed"),
        (lambda clock, outside, rita: rita.user_roles.all().delete(), "may no longer approve"),
    ],
)
def test_a_resend_needs_an_open_window_and_a_grant_that_holds(
    engine, clock, outside, rita, change, why
):
    loaded_tools["refund_order"].idempotent = True
    turn, item = lose_a_refund(engine, Point.WRITE_RETURNED)
    change(clock, outside, rita)
    engine.work(turn, item)
    assert (item.status, len(outside.refunds), engine.pending(turn)) == ("in_doubt", 1, [])
    assert why in turn.events.get(type="doubt_remains").note


def test_a_pause_holds_a_resend(engine, outside, olga):
    loaded_tools["refund_order"].idempotent = True
    turn, _ = lose_a_refund(engine, Point.WRITE_INTENDED)
    paused = pause("writes", actor=olga)
    engine.work(turn)
    assert (turn.waiting_for, outside.refunds) == ("pause", [])

    resume(paused.pk, actor=olga)
    engine.work(turn)
    assert (turn.status, len(outside.refunds)) == ("completed", 1)


def test_an_operator_records_that_it_happened(engine, olga):
    bank = Bank(LOST_ANSWER)
    turn, item = engine.attempt(bank.pay)
    assert list(doubts(olga)) == [item]
    resolve(item.pk, actor=olga, outcome="committed", note="On the statement.", result="Seen")
    engine.work(turn)

    assert (turn.output_text, turn.outcome, bank.paid, len(doubts(olga))) == ("Seen", "done", 1, 0)
    verdict = turn.events.get(type="doubt_resolved")
    assert (verdict.actor, verdict.note) == (olga, "On the statement.")
    with pytest.raises(Conflict, match="no longer in doubt"):
        resolve(item.pk, actor=olga, outcome="not_committed", note="Oops.")


@pytest.mark.parametrize("mode", ["mutating", "confirm_once"])
def test_what_did_not_happen_needs_a_new_approval_and_keeps_its_key(engine, olga, mode):
    bank = Bank(LOST_REQUEST)
    turn, item = engine.attempt(bank.pay, mode=mode, retry=Retry(attempts=1))
    resolve(item.pk, actor=olga, outcome="not_committed", note="Not at the bank.")
    engine.work(turn)
    assert (engine.request(turn).cause, bank.paid) == ("did_not_happen", 0)

    engine.approve(turn)
    assert (turn.output_text, bank.keys) == ("Paid", [item.idempotency_key] * 2)


def test_only_an_operator_resolves_and_must_say_how_they_know(engine, sam, sue, rita, olga):
    _, item = engine.attempt(Bank(LOST_ANSWER).pay)
    good = {"actor": olga, "outcome": "committed", "note": "Seen."}
    for change, refusal in [
        ({"actor": sam}, Forbidden),
        ({"actor": rita}, Forbidden),
        ({"actor": sue}, NotFound),
        ({"note": " "}, Invalid),
        ({"outcome": "maybe"}, Invalid),
        ({"outcome": "not_committed", "result": "x"}, Invalid),
        ({"seen_attempts": 0}, Conflict),
    ]:
        with pytest.raises(refusal):
            resolve(item.pk, **good | change)
    assert list(doubts(olga)) == [item]


def test_a_late_result_settles_the_doubt(engine):
    turn, item = lose_a_refund(engine, Point.WRITE_RETURNED, is_dead=False)
    engine.work()
    keep_late_report(turn.pk, item.pk, 1, Report(Result('{"refunded": "40"}')))
    item.refresh_from_db()
    assert item.status == "in_doubt"

    engine.work(turn, item)
    assert (turn.status, item.result) == ("completed", {"refunded": "40"})


def test_a_late_result_overrules_an_operator_before_the_write_is_repeated(engine, olga, outside):
    turn, item = lose_a_refund(engine, Point.WRITE_RETURNED, is_dead=False)
    engine.work()
    resolve(item.pk, actor=olga, outcome="not_committed", note="Not there yet.")
    engine.work()
    second = engine.request(turn)

    keep_late_report(turn.pk, item.pk, 1, Report(Result("{}")))
    engine.work(turn, second)
    assert (turn.status, second.status, len(outside.refunds)) == ("completed", "withdrawn", 1)


@pytest.mark.parametrize(
    ("found", "status"), [({"refunded": "40"}, "committed"), (None, "in_doubt")]
)
def test_a_cancelled_write_is_looked_up_and_never_sent_again(engine, sam, outside, found, status):
    loaded_tools["refund_order"].idempotent = True
    loaded_tools["refund_order"].reconcile(lambda: found)
    turn, item = lose_a_refund(engine, Point.WRITE_RETURNED)
    cancel(turn.pk, actor=sam)
    engine.work(turn, item)
    assert (turn.status, item.status, len(outside.refunds)) == ("cancelled", status, 1)
    assert turn.outcome == ("partly_done" if found else "unknown")


@pytest.mark.parametrize(
    ("paid", "status", "outcome"), [(1, "committed", "partly_done"), (0, "cancelled", "not_done")]
)
def test_a_doubt_outlives_its_turn_and_can_be_looked_up_later(
    engine, sam, olga, clock, paid, status, outcome
):
    bank = Bank(LOST_REQUEST)
    turn, item = engine.attempt(bank.pay, reconcile=bank.find)
    cancel(turn.pk, actor=sam)
    engine.work()
    assert look_again(item.pk, actor=olga).status == "in_doubt"

    bank.paid = paid
    clock.advance(hours=1)
    assert look_again(item.pk, actor=olga).status == status
    engine.work(turn)
    assert (turn.status, turn.outcome, len(bank.keys)) == ("cancelled", outcome, 1)


def test_no_earlier_confirmation_covers_a_call_that_is_in_doubt(engine, model, sam):
    bank = Bank(LOST_ANSWER)
    engine.install(tool(name="refund_order", mode="confirm_once")(bank.pay))
    model.script(call("refund_order", {}), call("refund_order", {}))
    first = engine.run("support", "Pay", session="one")
    engine.approve(first)
    cancel(first.pk, actor=sam)

    second = engine.run("support", "Pay again", session="one")
    assert (second.status, bank.paid) == ("awaiting_approval", 1)
    assert "outcome of this call is unknown" in model.results()[0]["content"]


def test_half_of_a_failed_gather_cannot_act_later():
    paid = []

    async def send():
        await asyncio.sleep(0.01)
        paid.append(1)

    async def audit(attempt):
        if attempt == 1:
            raise OSError("Reset.")

    async def pay(ctx: ToolContext) -> None:
        await asyncio.gather(send(), audit(ctx.attempt))

    with Runner() as runner:
        context = ToolContext("s", "t", "k")
        assert runner.run(lambda: pay(context), timeout=60).error
        context.attempt = 2
        assert runner.run(lambda: pay(context), timeout=60).returned
    assert paid == [1]


def test_a_thread_that_outlives_its_failed_call_counts_as_still_running():
    release = threading.Event()

    async def fail():
        await asyncio.sleep(0)
        raise OSError

    async def pay():
        await asyncio.gather(asyncio.to_thread(release.wait), fail())

    with Runner() as runner:
        is_stuck = runner.run(pay, timeout=60).is_stuck
        release.set()
    assert is_stuck


@pytest.mark.parametrize("safeguard", ["hook", "idempotent"])
def test_a_safeguard_that_a_deploy_adds_does_not_cover_an_earlier_attempt(
    engine, clock, outside, safeguard
):
    turn, item = lose_a_refund(engine, Point.WRITE_RETURNED)
    if safeguard == "hook":
        loaded_tools["refund_order"].reconcile(lambda: None)
    else:
        loaded_tools["refund_order"].idempotent = True
    clock.advance(hours=1)
    engine.work(turn, item)
    assert (turn.status, item.status, len(outside.refunds)) == ("needs_operator", "in_doubt", 1)


@pytest.mark.parametrize("nothing", [False, 0, "", [], {}])
def test_an_empty_answer_from_the_hook_is_not_an_effect(engine, nothing):
    turn, item = engine.attempt(Bank(LOST_REQUEST).pay, reconcile=lambda: nothing)
    assert (turn.status, item.status) == ("needs_operator", "in_doubt")


def test_a_hook_that_kills_its_worker_does_not_keep_a_cancelled_turn_alive(engine, sam):
    loaded_tools["refund_order"].reconcile(lambda: None)
    turn, _ = lose_a_refund(engine, Point.WRITE_RETURNED)
    cancel(turn.pk, actor=sam)
    for _ in range(8):
        engine.crash(Point.RECONCILED, if_reached=True)
    turn.refresh_from_db()
    assert (turn.status, turn.outcome) == ("cancelled", "unknown")


def test_a_write_is_not_sent_again_behind_a_hook_that_overran(engine, monkeypatch):
    monkeypatch.setattr(looking, "LONGEST_SECONDS", 0.05)
    released = threading.Event()

    def pay() -> None:
        raise OSError("The line dropped.")

    with pytest.raises(Overran):
        engine.attempt(pay, reconcile=lambda: released.wait(60), idempotent=True)
    released.set()

    assert list(AgentPlanItem.objects.values_list("status", "attempts")) == [("in_doubt", 1)]
