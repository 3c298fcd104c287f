"""A server's tools, as an outside agent meets them."""

import pytest

from agentops.gateway.listing import listed_tools
from tests.agentops.gateway.conftest import SERVED, Gateway
from tests.tools.toolkits.mcp.serving import elder_table
from tools.declaration.registry import loaded_tools
from tools.toolkits.mcp import server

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


def test_the_first_listing_after_an_outage_has_the_servers_tools(
    configure, absent_desk, monkeypatch
):
    configure(SERVED + absent_desk.table)
    assert "desk__note" not in [each.name for each in listed_tools()]
    absent_desk.start()
    monkeypatch.setattr(server, "DOWN_SECONDS", 0)
    monkeypatch.setattr(server.tools_changed, "receivers", [])  # A thread cannot see our rows.
    assert "desk__note" in [each.name for each in listed_tools()]


def test_a_schema_that_would_spoil_the_whole_listing_is_left_out(configure):
    old = {"$schema": "http://json-schema.org/draft-03/schema#", "type": "object", "required": True}
    configure(SERVED + elder_table("elder", tools=[{"name": "old", "inputSchema": old}]))
    assert "is not a list" in loaded_tools.why_off("elder__old")
    assert "elder__old" not in [each.name for each in listed_tools()]
