from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest

from agentops.demo import shop
from agentops.testing import call
from tools.declaration.registry import loaded_tools
from turns.actions.edit import edit
from turns.actions.reject import reject


def paid():
    return [(each.order_id, str(each.amount), each.paid_to) for each in shop.refunds()]


def test_the_playbook_refunds_once_and_needs_no_key(engine):
    turn = engine.run("refund", order_id="1042", amount="240")
    assert (engine.request(turn).summary, paid()) == ("Refund 240.00 on order 1042", [])

    engine.approve(turn)

    assert turn.output_text == "Refunded 240.00 to Visa ending 4242. The receipt is R-0001."
    assert paid() == [("1042", "240.00", "Visa ending 4242")]
    assert shop.find_order("1042").refundable == 0


def test_the_answer_names_the_edited_amount(engine, rita, ravi):
    turn = engine.run("refund", order_id="1042", amount="240")
    request = engine.request(turn)
    arguments = {"order_id": "1042", "amount": "19.99"}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    engine.work(turn)
    engine.approve(turn, by=ravi)
    assert turn.output_text.startswith("Refunded 19.99 ")


def test_a_rejection_pays_nothing_and_passes_on_its_reason(engine, rita):
    turn = engine.run("refund", order_id="1042", amount="240")
    request = engine.request(turn)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="It was delivered.")
    engine.work(turn)
    assert (turn.output_text, paid()) == ("Not refunded: It was delivered.", [])


@pytest.mark.parametrize(
    ("order_id", "amount", "cause"),
    [("9", "1", "There is no order 9."), ("1042", "240.01", "Only 240.00 is left to refund")],
)
def test_nobody_is_asked_to_approve_what_cannot_work(engine, order_id, amount, cause):
    turn = engine.run("refund", order_id=order_id, amount=amount)
    assert (turn.status, turn.links.count()) == ("failed", 0)
    assert cause in turn.error


def test_a_change_after_the_last_check_still_stops_the_payment(engine):
    turn = engine.run("refund", order_id="1042", amount="240")
    refund_order = loaded_tools["refund_order"]
    read_facts = refund_order.facts_hook.function

    @refund_order.facts
    def read_and_then_change(order_id: str, amount: Decimal) -> dict:
        facts = read_facts(order_id, amount)
        shop.change_order(order_id, total=Decimal(240), payment_method="Another card")
        return facts

    engine.approve(turn)

    assert (turn.status, paid()) == ("failed", [])
    assert "has changed, so nothing was refunded" in turn.error


@pytest.mark.parametrize("keys", ["aaaa", "abcd"], ids=["one-key", "four-keys"])
def test_refunds_that_race_pay_an_order_once(home, keys):
    barrier = Barrier(len(keys))

    def refund(key):
        barrier.wait()
        try:
            return shop.refund("1042", Decimal(240), reason="", key=key, only_if=bool).receipt
        except shop.Refusal:
            return None

    with ThreadPoolExecutor(len(keys)) as pool:
        receipts = list(pool.map(refund, keys))

    assert len(paid()) == 1
    assert receipts.count("R-0001") == keys.count("a")


def test_the_support_agent_says_that_it_has_no_key(engine, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    turn = engine.run("support", "Where is my order?")
    assert turn.status == "failed"
    assert "Set ANTHROPIC_API_KEY" in turn.error


def test_with_a_key_the_support_agent_finds_an_order_and_refunds_it(engine, model):
    model.script(
        call("find_orders", {"customer": "tanaka"}),
        call("refund_order", {"order_id": "1044", "amount": 129.5}),
        "Refunded.",
    )
    turn = engine.run("support", "Mei Tanaka's casserole never came.")
    engine.approve(turn)

    assert "Cast iron casserole" in model.results()[0]["content"]
    assert (turn.outcome, paid()) == ("done", [("1044", "129.50", "Amex ending 0005")])
