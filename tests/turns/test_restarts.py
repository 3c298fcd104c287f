"""Real processes that stop and start between the steps of a turn."""

import pytest

from agentops.testing import call, thinking

pytestmark = pytest.mark.processes

REFUND = {"order_id": "1042", "amount": "40"}


def test_an_approval_given_while_every_worker_is_down_runs_once_later(stack, outside):
    worker, _ = stack.start_worker(), stack.start_web()
    turn = stack.sam.submit("refund", **REFUND)
    stack.wait_for_status(stack.sam, turn, "awaiting_approval")
    stack.kill(worker)

    stack.rita.approve(*stack.rita.pending(turn))
    assert (stack.sam.turn(turn)["status"], outside.refunds) == ("planned", [])
    stack.start_worker()

    stack.wait_for_status(stack.sam, turn, "completed")
    assert outside.refunds == [("1042", "40")]
    assert len(stack.rita.get(f"approvals?turn={turn}")["results"]) == 1


def test_an_edit_two_days_and_one_restart_later_resumes_with_the_models_own_blocks(stack, outside):
    thought = thinking("They are owed it.", signature="sig-1")
    stack.model.script([thought, call("refund_order", REFUND, id="toolu_1")], "Refunded.")
    first = [stack.start_worker(), stack.start_web()]
    turn = stack.sam.submit("support", "Refund order 1042")
    stack.wait_for_status(stack.sam, turn, "awaiting_approval")

    for process in first:
        stack.kill(process)
    stack.clock.advance(hours=48)
    stack.start_worker()
    stack.start_web()
    [request] = stack.rita.pending(turn)
    edited = stack.rita.post(
        f"approvals/{request['id']}/edit",
        action_hash=request["action_hash"],
        arguments={**REFUND, "amount": "25"},
    )
    stack.ravi.approve(edited)

    assert stack.wait_for_status(stack.sam, turn, "completed")["output_text"] == "Refunded."
    assert outside.refunds == [("1042", "25")]
    _, second = stack.model.requests
    as_proposed = {"type": "tool_use", "id": "toolu_1", "name": "refund_order", "input": REFUND}
    assert second["messages"][1]["content"] == [thought, as_proposed]


def test_a_request_expires_with_no_one_looking(stack, outside):
    stack.start_worker()
    stack.start_web()
    turn = stack.sam.submit("refund", **REFUND)
    stack.wait_for_status(stack.sam, turn, "awaiting_approval")
    stack.clock.advance(hours=73)

    assert "expired" in stack.wait_for_status(stack.sam, turn, "completed")["output_text"]
    assert outside.refunds == []
