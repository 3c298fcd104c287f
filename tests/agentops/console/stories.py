"""Turns of unusual shapes, for the tests and pictures of the turn's page."""

from agentops.sdk import Run, tool
from turns.actions.blueprint import Blueprint
from turns.actions.drafts import save_draft
from turns.actions.submit import submit_trial


def long_turn(engine, *, steps, ending=None):
    """Its last step raises `ending`, if there is one."""

    @tool(mode="safe_readonly", summary="Read the price of article {number}")
    def read_price(number: int) -> dict:
        if ending and number == steps:
            raise ending
        return {"article": number, "price": "12.50"}

    def stocktake(run: Run) -> None:
        for number in range(1, steps + 1):
            run.call(read_price, number=number)

    engine.install(read_price)
    return engine.play(stocktake)


def trial(engine, admin, *tools):
    """The model has been scripted."""
    blueprint = Blueprint.read({"prompt": "Help.", "tools": list(tools)})
    draft = save_draft("desk", blueprint, actor=admin, seen_version=0)
    turn = submit_trial(draft, actor=admin, message="Refund order 1042, please.").turn
    engine.work(turn)
    return turn
