import pytest

from agentops.testing import Failure
from tools.base.errors import Conflict, Forbidden, Invalid, KeyReused, NotFound
from turns.actions.cancel import cancel
from turns.actions.retry import retry
from turns.actions.submit import submit
from turns.models import AgentTurn, SessionContext

REFUND = {"order_id": "1042", "amount": "40"}


def test_turns_of_one_session_run_in_order(engine, outside):
    turns = [engine.run("refund", session="one", order_id=order, amount=1) for order in "ABC"]
    assert [each.status for each in turns] == ["awaiting_approval", "created", "created"]
    for turn in turns:
        engine.approve(turn)
    assert [order for order, _ in outside.refunds] == ["A", "B", "C"]


@pytest.mark.parametrize(("cancelled", "following"), [(0, 1), (1, 0)])
def test_cancelling_one_turn_leaves_the_queue_whole(engine, sam, cancelled, following):
    turns = [engine.run("refund", session="one", **REFUND) for _ in range(3)]
    cancel(turns[cancelled].pk, actor=sam, reason="A mistake.")
    engine.work(*turns)
    assert (turns[cancelled].status, engine.pending(turns[cancelled])) == ("cancelled", [])
    engine.approve(turns[following])
    assert len(engine.pending(turns[2])) == 1


def test_a_retried_turn_queues_last(engine, model, olga):
    model.script(Failure(400, "invalid_request_error"), "Second.", "First.")
    first = engine.run("support", "One", session="chat")
    second = engine.submit("support", "Two", session="chat")
    assert retry(first.pk, actor=olga).status == "created"
    engine.work(first, second)
    assert (first.output_text, second.output_text) == ("First.", "Second.")


def test_a_waiting_turn_holds_nothing(engine):
    turn = engine.run("refund", **REFUND)
    assert (turn.lease_owner, turn.lease_expires_at, turn.due_at) == ("", None, None)
    assert turn.wake_at == engine.request(turn).remind_at


def test_a_session_belongs_to_its_first_requester(engine, sue):
    engine.submit("refund", session="mine", **REFUND)
    with pytest.raises(Forbidden, match="someone else"):
        engine.submit("refund", session="mine", by=sue, **REFUND)
    assert AgentTurn.objects.count() == 1


def test_an_idempotency_key_makes_one_turn_for_each_caller(engine, sam, sue):
    def send(requester, **input):
        key = requester.username
        return submit(
            "refund", session_key=key, requester=requester, input=input, idempotency_key="k"
        )

    first, again, other = send(sam, **REFUND), send(sam, **REFUND), send(sue, **REFUND)
    assert (again.turn, again.is_new, other.is_new) == (first.turn, False, True)
    with pytest.raises(KeyReused):
        send(sam, order_id="1042", amount="41")


@pytest.mark.parametrize(
    ("agent", "options", "error", "message"),
    [
        ("refnd", REFUND, NotFound, "Did you mean 'refund'"),
        ("refund", {"order_id": "1"}, Invalid, "amount: Field required"),
        ("refund", {"order_id": "1", "amount": "-1"}, Invalid, "amount: .*greater than 0"),
        ("refund", {**REFUND, "order": "1"}, Invalid, "Did you mean 'order_id'"),
        ("refund", {**REFUND, "order_id": "x" * 2**20}, Invalid, "limits.arguments_bytes"),
        ("refund", {**REFUND, "session": "a/b"}, Invalid, "session"),
        ("support", {"message": " "}, Invalid, "Say what"),
        ("support", {"message": "a\x00"}, Invalid, "NUL"),
    ],
)
def test_a_bad_submission_names_its_fault_and_leaves_nothing(
    engine, agent, options, error, message
):
    with pytest.raises(error, match=message):
        engine.submit(agent, **options)
    assert not SessionContext.objects.exists()


def test_who_may_submit_cancel_and_retry(engine, sam, sue, rita, olga):
    with pytest.raises(Forbidden):
        engine.submit("refund", by=rita, **REFUND)
    turn = engine.run("refund", order_id="missing", amount=1)
    with pytest.raises(Forbidden):
        retry(turn.pk, actor=sam)
    with pytest.raises(Conflict, match="already failed"):
        cancel(turn.pk, actor=olga)

    turn = engine.run("refund", **REFUND)
    with pytest.raises(NotFound):
        cancel(turn.pk, actor=sue)
    with pytest.raises(Forbidden):
        cancel(turn.pk, actor=rita)
    with pytest.raises(Conflict):
        retry(turn.pk, actor=olga)
    assert cancel(turn.pk, actor=olga).status == "cancelled"
