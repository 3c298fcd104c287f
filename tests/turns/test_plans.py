"""An announced plan is ticked off by real steps, and grants nothing."""

from agentops.sdk import Run
from agentops.testing import call
from tools.declaration.registry import loaded_tools
from turns.actions.cancel import cancel
from turns.reports.plan import announced_plan


def ticks(turn):
    return [(each.text, each.tick) for each in announced_plan(turn, list(turn.items.all()))]


def refunding(*plan):
    def careful(run: Run) -> None:
        if plan:
            run.plan(*plan)
        run.call(loaded_tools["get_order"], order_id="1")
        run.call(loaded_tools["refund_order"], order_id="1", amount=5)

    return careful


def whole_plan():
    refund = ("Refund it", loaded_tools["refund_order"])
    return ["Think", loaded_tools["get_order"], refund, "Sum up"]


def test_a_playbooks_plan_is_ticked_off_as_its_steps_happen(engine, outside):
    turn = engine.play(refunding(*whole_plan()))

    assert (turn.status, outside.refunds) == ("awaiting_approval", [])
    assert ticks(turn) == [
        ("Think", "passed"),
        ("Get order", "done"),
        ("Refund it", "under_way"),
        ("Sum up", "to_do"),
    ]
    engine.approve(turn)
    assert [tick for _, tick in ticks(turn)] == ["passed", "done", "done", "passed"]
    assert turn.items.filter(tool="run.plan").count() == 1


def test_nothing_remains_of_a_cancelled_turns_plan(engine, sam):
    turn = cancel(engine.play(refunding(*whole_plan())).pk, actor=sam)

    assert [tick for _, tick in ticks(turn)] == ["passed", "done", "not_done", "not_done"]


def test_a_deploy_may_add_reword_or_drop_a_plan(engine):
    for before, after in [((), ["New"]), (["Old"], ["New"]), (["Old"], ())]:
        turn = engine.play(refunding(*before))
        engine.play(refunding(*after))

        engine.approve(turn)

        assert (turn.status, [text for text, _ in ticks(turn)]) == ("completed", list(before))


def test_a_models_word_does_not_tick_its_plan(engine, model):
    engine.publish_agent("planner", tools=["plan", "get_order", "refund_order"])
    steps = [{"text": "Look", "tool": "get_order"}, {"text": "Refund", "tool": "refund_order"}]
    model.script(
        call("plan", {"steps": [{"text": "An earlier idea"}]}),
        call("plan", {"steps": steps}),
        call("get_order", {"order_id": "missing"}),
        call("get_order", {"order_id": "1"}),
        "I refunded it.",
    )

    assert ticks(engine.run("planner", "Refund")) == [("Look", "done"), ("Refund", "not_done")]
