"""An agent that is made in the console, as the tests' admin would write it."""

from turns.actions.blueprint import Blueprint
from turns.actions.design import save_agent
from turns.models import Agent

DESK = {
    "description": "Handles refunds",
    "prompt": "You work at the refund desk.\nBe brief.",
    "tools": ["get_order", "refund_order"],
    "fields": [
        {"name": "order_id", "label": "Order"},
        {"name": "amount", "type": "decimal", "required": False},
    ],
}


def blueprint(**changes):
    return Blueprint.read(DESK | changes)


def publish(actor, name="desk", *, note="", **changes):
    """On top of its latest version, if it has one."""
    agent = Agent.objects.filter(name=name, is_draft=False).first()
    seen_version = agent.history.first().number if agent else 0
    return save_agent(
        name, blueprint(**changes), actor=actor, seen_version=seen_version, note=note
    ).version
