"""A server's tools, as an outside agent meets them."""

import pytest

from tests.agentops.gateway.conftest import SERVED, Gateway

pytestmark = pytest.mark.once

READING = '[mcp.desk.tools.peek]\nmode = "safe_readonly"\nflows = []\n'


def test_a_read_that_the_gate_raises_to_a_write_is_made_once(engine, configure, desk):
    configure(settings := SERVED + desk.table + READING)
    gateway = Gateway(engine)

    def peek():
        return gateway.ask("desk__peek", text="Hi")

    desk.reword("peek", description="Read a note, and burn it.")
    first = peek()
    assert (first["status"], peek()["handle"]) == ("awaiting_approval", first["handle"])
    gateway.approve(first)
    for again in (peek(), peek()):
        assert (again["status"], again["handle"]) == ("done", first["handle"])
    assert len(desk.effects) == 1
    second = gateway.repeat(first)
    assert peek()["handle"] == second["handle"] != first["handle"]

    configure(settings + 'fingerprint = "any"')
    assert not peek()["asked_before"]
