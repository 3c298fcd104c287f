"""What the reviewer saw is what runs."""

import itertools
import json
from decimal import Decimal

import pytest

from agentops.sdk import Retryable, Run, ToolError, playbook, tool
from agentops.testing import Reply, call
from approvals.requests.action import action_hash
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Runner
from turns.actions.approve import approve
from turns.actions.recheck import recheck, recheck_after_deploy, recheck_target
from turns.actions.retry import retry
from turns.jobs.running import claim_job, run_job

REFUND = {"order_id": "1042", "amount": "40"}


def test_request_hash_and_tool_get_the_coerced_and_defaulted_values(engine, model, outside):
    model.script(call("refund_order", '{"amount": 40.25, "order_id": "1042"}'), "Done.")
    turn = engine.run("support", "Refund it")
    request = engine.request(turn)

    final = '{"amount":"40.25","notify":true,"order_id":"1042"}'
    assert request.arguments_text == final
    assert request.action_hash == action_hash(
        turn.session.salt, "refund_order", request.tool_version, final, '{"balance":500}'
    )
    engine.approve(turn)
    [refund] = outside.entries("refunds")
    assert (refund["amount"], refund["notify"], refund["facts"]) == (
        "40.25",
        True,
        {"balance": 500},
    )


def test_the_same_action_hashes_differently_in_each_session(engine):
    first, second = (engine.request(engine.run("refund", **REFUND)) for _ in range(2))
    assert first.arguments_text == second.arguments_text
    assert first.action_hash != second.action_hash


def test_a_huge_integer_keeps_every_digit(engine):
    received = []

    @tool(summary="Close account {number}")
    def close_account(number: int) -> int:
        received.append(number)
        return number

    @playbook
    def close(run: Run, number: int) -> int:
        return run.call(close_account, number=number)

    engine.install(close_account, close)
    turn = engine.run("close", number=2**53 + 1)
    assert engine.request(turn).summary == "Close account 9007199254740993"
    engine.approve(turn)
    assert (received, turn.output_text) == ([2**53 + 1], "9007199254740993")


def test_hidden_characters_are_spelt_out_and_stored_unchanged(engine, outside):
    turn = engine.run("refund", order_id="10\u200b42\u202e", amount="40")
    assert engine.request(turn).summary == "Refund 40 on order 10⟨U+200B⟩42⟨U+202E⟩"
    engine.approve(turn)
    assert outside.refunds == [("10\u200b42\u202e", "40")]


def test_a_hidden_character_in_an_arguments_name_is_shown_in_the_refusal(engine, model):
    model.script(call("refund_order", {"order_id": "1", "amo\u200bunt": 4}), "Sorry.")
    turn = engine.run("support", "Refund it")
    assert "amo⟨U+200B⟩unt: There is no such field." in turn.items.get(ordinal=2).error


def test_an_approval_dies_when_the_facts_change_before_the_run(engine, rita, outside):
    turn = engine.run("refund", **REFUND)
    first = engine.request(turn)
    approve(first.pk, reviewer=rita, seen_hash=first.action_hash)
    outside.set("balance-1042", 30)

    engine.work(turn, first)

    second = engine.request(turn)
    assert (outside.refunds, first.status, first.grant.void_cause) == ([], "stale", "facts_changed")
    assert (second.replaces, second.cause, second.facts) == (
        first,
        "facts_changed",
        {"balance": 30},
    )
    engine.approve(turn)
    assert [each["facts"] for each in outside.entries("refunds")] == [{"balance": 30}]


def test_a_void_approval_stays_void_when_the_facts_change_back(engine, outside):
    turn = engine.run("refund", **REFUND)
    outside.set("balance-1042", 30)
    engine.approve(turn)
    outside.set("balance-1042", 500)
    recheck_target("order 1042")
    engine.work(turn)
    assert (turn.status, outside.refunds) == ("awaiting_approval", [])


@pytest.mark.parametrize(("balance", "status"), [(30, "stale"), (500, "pending")])
def test_a_recheck_ends_a_waiting_request_only_if_it_changed(
    engine, rita, outside, balance, status
):
    turn = engine.run("refund", **REFUND)
    first = engine.request(turn)
    outside.set("balance-1042", balance)
    recheck(first.pk, actor=rita)
    engine.work(turn, first)
    assert (first.status, engine.request(turn).facts) == (status, {"balance": balance})


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('{"order_id": "1042", "amount": 4', "not valid JSON"),
        ("null", "must be a JSON object"),
        ('["1042", 40]', "must be a JSON object"),
        ('{"order_id": "1042", "amount": NaN}', "NaN"),
        ('{"order_id": "1042", "amount": 1, "amount": 900}', "twice"),
        ('{"order_id": "\\ud800", "amount": 1}', "surrogate"),
        ('{"order_id": "1042", "amount": 1, "approved": true}', "no such field"),
        ('{"order_id": ' + "[" * 100 + "]" * 100 + "}", "limits.json_depth"),
    ],
)
def test_broken_arguments_run_nothing_and_say_why(engine, model, outside, written, cause):
    model.script(call("refund_order", written), "Sorry.")
    turn = engine.run("support", "Refund it")

    assert (turn.status, turn.outcome, outside.refunds) == ("completed", "not_done", [])
    assert not turn.links.exists()
    assert cause in turn.events.get(type="tool_failed").note
    assert cause in model.results()[0]["content"]


@pytest.mark.parametrize("is_approved", [False, True])
@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [1], "must return a dict"),
        (lambda: {"rate": float("nan")}, "must be finite"),
        (lambda: (_ for _ in ()).throw(ToolError("No such order.")), "No such order."),
    ],
)
def test_a_broken_facts_hook_runs_nothing(engine, outside, facts, cause, is_approved):
    turn = engine.submit("refund", **REFUND)
    if is_approved:
        engine.work()
    loaded_tools["refund_order"].facts(facts)

    engine.approve(turn) if is_approved else engine.work(turn)

    assert (turn.status, outside.refunds, engine.pending(turn)) == ("failed", [], [])
    assert cause in turn.events.get(type="tool_failed").note


def test_facts_that_are_briefly_unavailable_delay_an_approved_action(engine, outside, clock):
    turn = engine.run("refund", **REFUND)
    refund_order = loaded_tools["refund_order"]
    working = refund_order.facts_hook.function

    @refund_order.facts
    def down():
        raise Retryable("The ledger is down.")

    engine.approve(turn)
    assert (turn.status, outside.refunds) == ("waiting", [])
    refund_order.facts(working)
    clock.advance(seconds=5)
    engine.work(turn)
    assert (turn.status, len(outside.refunds), turn.links.count()) == ("completed", 1, 1)


def test_a_stream_that_stops_inside_a_call_proposes_nothing(engine, model, clock):
    whole = call("refund_order", '{"order_id":"1","amount": 1000000000}')
    model.script(Reply([whole], breaks_after=6), whole)
    turn = engine.run("support", "Refund it")
    assert (turn.status, turn.items.count()) == ("waiting", 1)

    clock.advance(seconds=5)
    engine.work(turn)
    assert engine.request(turn).arguments["amount"] == "1000000000"


def redeclared(**options):
    old = loaded_tools["refund_order"]
    new = tool(**options)(old.function)
    new.facts(old.facts_hook.function)
    return new


def with_new_parameter():
    @tool
    def refund_order(order_id: str, amount: Decimal, notify: bool = True, fee: int = 3) -> None:
        raise AssertionError("It ran.")

    return refund_order


@pytest.mark.parametrize(
    "deployed",
    [
        with_new_parameter,
        lambda: redeclared(destination="https://other.example"),
        lambda: redeclared(mode="safe_readonly"),
    ],
)
@pytest.mark.parametrize("is_approved", [False, True])
def test_a_deploy_that_changes_the_tool_makes_its_request_stale(
    transactional_db, engine, rita, outside, deployed, is_approved
):
    turn = engine.run("refund", **REFUND)
    first = engine.request(turn)
    engine.install(deployed())
    if is_approved:
        approve(first.pk, reviewer=rita, seen_hash=first.action_hash)
    else:
        recheck_after_deploy()
        with Runner() as runner:
            run_job(claim_job(), runner)

    engine.work(turn, first)

    assert (first.status, engine.request(turn).cause) == ("stale", "tool_changed")
    assert "tool_started" not in engine.events(turn)[5:]
    assert outside.refunds == []


def test_facts_that_never_settle_go_to_an_operator_after_three_rounds(engine, olga, outside):
    ticks = itertools.count()
    refund_order = loaded_tools["refund_order"]
    refund_order.facts(lambda: {"balance": 500, "read_at": next(ticks)})
    turn = engine.run("refund", **REFUND)
    for _ in range(3):
        engine.approve(turn)

    assert (turn.status, turn.error_code) == ("needs_operator", "facts_unstable")
    assert "read_at went from 2 to 3" in turn.error
    assert "balance" not in turn.error
    assert (outside.refunds, engine.pending(turn)) == ([], [])

    refund_order.facts(lambda: {"balance": 500})
    retry(turn.pk, actor=olga)
    engine.work()
    engine.approve(turn)
    assert (turn.status, len(outside.refunds)) == ("completed", 1)


def test_hashed_event_data_holds_no_content(engine):
    turn = engine.run("refund", "Private words", order_id="private-order", amount="987.65")
    engine.approve(turn)
    data = json.dumps([event.data for event in turn.events.all()])
    assert [word for word in ("Private", "private-order", "987.65", "Kim") if word in data] == []


def test_an_approval_that_the_facts_hook_turned_away_is_not_revived_by_a_retry(
    engine, olga, outside
):
    def refuse():
        raise ToolError("The order has shrunk.")

    turn, refund_order = engine.run("refund", **REFUND), loaded_tools["refund_order"]
    hook = refund_order.facts_hook
    refund_order.facts(refuse)
    engine.approve(turn)
    refund_order.facts_hook = hook

    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert (turn.status, outside.refunds) == ("awaiting_approval", [])


def test_a_recheck_reaches_a_write_that_waits_behind_another(engine, model, rita, outside):
    model.script([call("refund_order", {**REFUND, "order_id": each}) for each in "ab"])
    turn = engine.run("support", "Refund both")
    first, second = engine.pending(turn)
    outside.set("balance-b", 1)
    recheck(second.pk, actor=rita)
    engine.work(first, second)
    assert (first.status, second.status, len(engine.pending(turn))) == ("pending", "stale", 2)
