import pytest

from tests.agentops.evals.running import LOOK, refund
from turns.evals.cases import save_case


@pytest.fixture
def source(engine, model):
    """The second turn of a session, in which the model refunded 5."""
    model.script("Hello, Kim.", LOOK, refund("5"), "Refunded 5.")
    engine.run("support", "I am Kim.", session="s")
    turn = engine.run("support", "Refund 1.", session="s")
    engine.approve(turn)
    return turn


@pytest.fixture
def case(source, olga):
    return save_case(source.pk, actor=olga, name="small")


@pytest.fixture
def played(engine):
    """A playbook's turn that needed no reviewer."""
    engine.rules({"tool": "refund_order", "effect": "allow"})
    return lambda order_id="7": engine.run("refund", order_id=order_id, amount="5.00")
