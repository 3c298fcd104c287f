from agentops.testing import Failure, Point, Reply, call, text, thinking
from tests.agentops.console.pages import turn_path, visit
from tests.agentops.replays.test_prompts import path_of, picture
from turns.actions.replay import fork

ANSWER = "I refunded {} on order 1042 to Kim's card. It will arrive within five working days."


def pages(engine, cast):
    model, olga = cast.model, cast.olga
    engine.publish_agent("support", tools=["get_order", "refund_order", "send_mail"])
    mail = {"to": "kim@example.com", "body": "שלום Kim,\nyour refund is on its way."}
    model.script(
        [thinking("I should look at the order first."), call("get_order", {"order_id": "1042"})],
        [
            text("The tent arrived torn, so I will refund all of it."),
            call("refund_order", {"order_id": "1042", "amount": "240.00"}),
            call("send_mail", mail),
        ],
        Failure(),
        Reply([text(ANSWER.format("240.00"))], input_tokens=1840, cached_tokens=12_400),
    )
    asked = "Order 1042 arrived torn\u200b. Please refund it. הלקוח כועס מאוד."
    source = engine.run("support", asked, attachments=[picture(cast.sam)])
    engine.approve(source)
    engine.approve(source)
    cast.clock.advance(seconds=60)
    engine.work()

    model.script(
        [
            text("The tent arrived torn, so I will refund half of it."),
            call("get_order", {"order_id": "1042-" + "x" * 90}),
            call("refund_order", {"order_id": "1042", "amount": "120.00"}),
        ],
        ANSWER.format("120.00") + " Ask a manager for the rest.",
    )
    choices = {"prompt": "Help.\nRefund half at most.", "model": "anthropic/claude-haiku-4-5"}
    replay = fork(source.pk, actor=olga, from_ordinal=3, **choices)
    engine.work()
    running = fork(source.pk, actor=olga, from_ordinal=3)
    engine.crash(Point.MODEL_INTENDED)

    yield "fork", (form := visit(olga, turn_path(source, "fork"), {"step": "3"}))
    yield "fork-faults", form.press("Start", model="antropic/claude")
    yield "comparison", visit(olga, turn_path(replay, "comparison"))
    yield "comparison-running", visit(olga, turn_path(running, "comparison"))
    yield "prompt", (prompt := visit(olga, path_of(source.items.last())))
    yield "prompt-body", prompt.follow("Attempt 1").follow("Request body")
    yield "prompt-not-kept", visit(olga, path_of(replay.items.first()))
