import pytest

from agentops.gateway.exchange import Caller, begin
from agentops.sdk import Retry, Retryable, tool
from approvals.people.accounts import set_roles
from tests.agentops.gateway.conftest import SERVED
from tools.base.errors import Conflict, Invalid
from tools.base.faults import Point
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.actions.replay import fork
from turns.actions.resolve import resolve
from turns.actions.retry import retry
from turns.models import AgentTurn

ALLOW = {"effect": "allow", "agent": "gateway", "tool": "refund_order"}
REVIEW_READS = {"effect": "require", "tool": "get_order"}


def test_the_same_write_is_one_call_while_it_waits_and_ever_after(gateway, outside, clock):
    first = gateway.refund()
    assert (first["status"], first["asked_before"]) == ("awaiting_approval", False)
    assert first["review_url"] == f"http://console/admin/requests/{gateway.request(first).pk}/"
    assert all(first[key] in first["message"] for key in ("handle", "url", "review_url"))
    assert gateway.refund()["handle"] == first["handle"]

    gateway.approve(first)
    clock.advance(days=30)
    for again in (gateway.refund(), gateway.refund(), gateway.refund(notify=True)):
        assert (again["status"], again["result"]) == ("done", {"refunded": "25"})
        assert again["asked_before"]
        assert "Nothing new was started" in again["message"]
    assert outside.refunds == [("7", "25")]
    assert AgentTurn.objects.count() == 1


def test_a_deploy_does_not_make_the_same_write_a_new_one(gateway, engine, outside):
    engine.rules(ALLOW)
    first = gateway.refund()

    @tool
    def refund_order(order_id: str, amount: str, channel: str = "card") -> None:
        outside.add("refunds", order_id=order_id, amount=amount)

    engine.install(refund_order)
    assert gateway.refund()["handle"] == first["handle"]
    assert outside.refunds == [("7", "25")]


def test_each_handle_repeats_a_write_once(gateway, outside):
    first = gateway.refund()
    with pytest.raises(Conflict, match="has not ended"):
        gateway.repeat(first)
    gateway.approve(first)

    second = gateway.repeat(first)
    assert second["status"] == "awaiting_approval"
    assert gateway.refund()["handle"] == second["handle"] != first["handle"]
    gateway.approve(second)
    assert gateway.repeat(first)["handle"] == second["handle"]
    assert outside.refunds == [("7", "25")] * 2
    assert gateway.repeat(second)["status"] == "awaiting_approval"


def test_a_waiting_call_holds_up_no_other(gateway, sue):
    waiting = gateway.refund()
    assert gateway.ask("get_order", order_id="7")["status"] == "done"
    others = [gateway.refund("26"), gateway.refund(by=sue)]
    assert [each["status"] for each in others] == ["awaiting_approval"] * 2
    assert len({each["handle"] for each in [waiting, *others]}) == 3


def test_a_read_is_made_anew_each_time(gateway, engine):
    counts = iter(range(3))
    engine.install(tool(name="count", mode="safe_readonly")(lambda: next(counts)))
    answers = [gateway.ask("count") for _ in range(3)]
    assert [each["result"] for each in answers] == [0, 1, 2]
    with pytest.raises(Invalid, match="only reads"):
        gateway.repeat(answers[0])


def test_a_reviewed_read_is_handed_over_once_and_only_while_fresh(gateway, engine, clock):
    engine.rules(ALLOW, REVIEW_READS)

    def read():
        return gateway.ask("get_order", order_id="7")

    waiting = read()
    assert read()["handle"] == waiting["handle"]
    gateway.approve(waiting)
    assert read()["result"]["customer"] == "Kim"

    for outdate in (lambda: clock.advance(seconds=61), gateway.refund):
        waiting = read()
        assert waiting["status"] == "awaiting_approval"
        gateway.approve(waiting)
        outdate()
        assert read()["status"] == "awaiting_approval"
        assert gateway.status(waiting)["status"] == "done"


def test_an_unknown_outcome_is_said_and_never_run_again(gateway, engine, outside, sam, sue, olga):
    engine.rules(ALLOW)
    begin(Caller(sam, ""), "refund_order", {"order_id": "7", "amount": "25"})
    engine.crash(Point.WRITE_RETURNED)

    unknown = gateway.refund()
    assert unknown["status"] == "outcome_unknown"
    assert "may or may not have taken effect" in unknown["message"]
    with pytest.raises(Conflict, match="operator must settle"):
        gateway.repeat(unknown)
    assert gateway.refund(by=sue)["status"] == "awaiting_approval"  # Not under the rule.
    assert gateway.ask("agentops_cancel", handle=unknown["handle"])["status"] == "outcome_unknown"

    item = gateway.turn(unknown).items.get()
    resolve(item.pk, actor=olga, outcome="committed", note="It is in the ledger.")
    assert gateway.refund()["status"] == "done"
    assert outside.refunds == [("7", "25")]


def test_a_rejected_write_stays_with_people_whatever_a_rule_allows(gateway, engine, outside, rita):
    request = gateway.request(first := gateway.refund())
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Ask Kim first.")
    engine.rules(ALLOW)
    told = gateway.refund()
    assert (told["status"], told["reason"]) == ("rejected", "Ask Kim first.")

    second = gateway.repeat(first)
    assert (second["status"], outside.refunds) == ("awaiting_approval", [])
    gateway.approve(second)
    assert gateway.repeat(second)["status"] == "done"  # Their last word was yes.


def test_an_edit_is_reported_and_its_doubt_covers_what_ran(gateway, engine, rita, ravi):
    request = gateway.request(gateway.refund("240"))
    arguments = {"order_id": "7", "amount": "20"}
    edited = edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    approve(edited.pk, reviewer=ravi, seen_hash=edited.action_hash)
    engine.crash(Point.WRITE_RETURNED)

    told = gateway.refund("240")
    assert told["edited_arguments"] == arguments | {"notify": True}
    assert "A reviewer changed your arguments" in told["message"]
    engine.rules(ALLOW)
    assert gateway.refund("20")["status"] == "awaiting_approval"


def test_an_operator_cannot_retry_what_the_caller_has_repeated(gateway, engine, olga):
    calls = []

    @tool(retry=Retry(attempts=1))
    def pay() -> None:
        calls.append(1)
        if len(calls) == 1:
            raise Retryable("The bank is closed.")

    engine.install(pay)
    gateway.approve(first := gateway.ask("pay"))
    assert gateway.ask("pay")["status"] == "failed"
    gateway.approve(gateway.repeat(first))

    retry(gateway.turn(first).pk, actor=olga)
    engine.work()
    assert (gateway.turn(first).error_code, len(calls)) == ("replaced", 2)
    assert gateway.ask("pay")["status"] == "done"


def test_a_write_is_remembered_while_its_tool_is_not_served(gateway, configure):
    gateway.approve(gateway.refund())
    configure(SERVED.replace("*", "get_order"))
    assert gateway.refund()["status"] == "done"


def test_replaying_anothers_call_does_not_make_its_key_ones_own(gateway, olga):
    set_roles(olga, ["staff", "operator"])
    gateway.approve(theirs := gateway.refund())
    fork(gateway.turn(theirs).pk, actor=olga)

    own = gateway.refund(by=olga)
    assert (own["status"], own["asked_before"]) == ("awaiting_approval", False)
    assert gateway.turn(own).session.wrapped_key != gateway.turn(theirs).session.wrapped_key
