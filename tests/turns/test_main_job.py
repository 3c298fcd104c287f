from agentops.testing import call, text


def test_a_refund_waits_for_its_approval_and_then_happens_once(engine, outside):
    turn = engine.run("refund", order_id="1042", amount="240.00")
    assert (turn.status, outside.refunds) == ("awaiting_approval", [])
    assert engine.request(turn).summary == "Refund 240.00 on order 1042"

    engine.approve(turn)

    assert (turn.status, turn.outcome) == ("completed", "done")
    assert turn.output_text == "Refunded 240.00 to Kim"
    assert outside.refunds == [("1042", "240.00")]


def test_a_model_does_the_same_job(engine, model, outside):
    model.script(
        call("get_order", {"order_id": "1042"}),
        [text("I will refund it."), call("refund_order", {"order_id": "1042", "amount": 40})],
        "Done.",
    )
    turn = engine.run("support", "Refund 40 on order 1042")
    assert (turn.status, outside.refunds) == ("awaiting_approval", [])

    engine.approve(turn)

    assert (turn.status, turn.output_text) == ("completed", "Done.")
    assert outside.refunds == [("1042", "40")]
    assert len(model.requests) == 3
