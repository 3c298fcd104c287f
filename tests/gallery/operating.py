from typing import Annotated

from pydantic import Field

from agentops.sdk import Retryable, Run, ToolError, playbook, tool
from agentops.testing import Reply, call
from tests.agentops.console.pages import turn_path, visit
from tests.agentops.console.stories import long_turn, trial


def pages(engine, cast):
    busy = ["The carrier answered 503."]

    @tool(mode="safe_readonly", summary="Read the mail about order {order_id}", flows=["untrusted"])
    def read_mail(order_id: str) -> str:
        if busy:
            raise Retryable(busy.pop(), retry_after=120)
        return "שלום, ההזמנה הגיעה שבורה. Please refund."

    @tool(summary="Refund {amount} on order {order_id}")
    def pay_back(order_id: str, amount: str) -> dict:
        return {"refund": "R-2291"}

    @tool(summary="Tell {to} about the refund")
    def tell(to: str) -> None:
        raise OSError("The mail server hung up.")

    @playbook
    def complaint(run: Run, order_id: Annotated[str, Field(title="Order")], note: str) -> str:
        run.plan(("Read the complaint", read_mail), "לבדוק את ההזמנה", ("Refund", pay_back), tell)
        run.call(read_mail, order_id=order_id)
        run.call(pay_back, order_id=order_id, amount="240.00")
        run.call(tell, to="kim." + "long" * 20 + "@example.com")
        return "Refunded"

    engine.install(read_mail, pay_back, tell, complaint)
    turn = engine.run("complaint", order_id="1042", note="The vase arrived in pieces.")
    cast.clock.advance(minutes=3)
    engine.work()
    cast.clock.advance(hours=3)
    yield "receipt", visit(cast.sam, turn_path(turn))
    engine.approve(turn)
    engine.approve(turn)
    yield "turn-in-doubt", visit(cast.olga, turn_path(turn))

    steps = [{"text": "Look the order up", "tool": "get_order"}, {"text": "Refund it"}]
    refund = {"order_id": "1042", "amount": "240.00"}
    cast.model.script(
        Reply([call("plan", {"steps": steps}), call("get_order", {"order_id": "1042"})]),
        Reply([call("refund_order", refund)]),
        "I **would have refunded** order 1042:\n\n- 240.00 to Kim\n- and sent a mail",
    )
    tried = trial(engine, cast.ada, "plan", "get_order", "refund_order")
    yield "trial", visit(cast.ada, turn_path(tried))

    long = long_turn(engine, steps=200, ending=ToolError("The price list is locked."))
    yield "turn-long", visit(cast.olga, turn_path(long))
    yield "turn-filtered", (page := visit(cast.olga, turn_path(long), {"only": "failures"}))
    yield "cause", page.follow("See all turns with this cause")
