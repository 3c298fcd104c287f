import pytest
from django.contrib.auth.models import Group

from agentops.testing import call, text
from turns.models import Agent

LOOK = call("get_order", {"order_id": "1"})
REFUND = call("refund_order", {"order_id": "1", "amount": "5"})


@pytest.fixture
def source(engine, model):
    """Five steps: a reply, a look, a reply, a refund and the answer."""
    model.script(LOOK, [text("I will refund it."), REFUND], "Refunded 5 dollars.")
    turn = engine.run("support", "Refund 1.")
    engine.approve(turn)
    return turn


def give_to_another_team(name="support"):
    Agent.objects.filter(name=name).update(team=Group.objects.create(name=f"{name} team"))
