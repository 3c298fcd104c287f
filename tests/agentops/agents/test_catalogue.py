"""The catalogue of tools."""

from typing import Annotated, Literal

from django.db import connection
from django.test.utils import CaptureQueriesContext
from pydantic import BaseModel, Field, SecretStr

from agentops.sdk import File, tool
from agentops.testing import call
from approvals.people.accounts import set_groups
from tests.agentops.console.pages import client_of, visit
from turns.toolkits.catalogue import OUR_TOOLS

TOOLS = "/admin/tools/"


class Part(BaseModel):
    count: Annotated[int, Field(gt=0, description="How many.")]
    parts: list["Part"] = []


@tool(flows={"external"}, timeout=5, rate="10/minute", concurrency=3, idempotent=True)
def ship(parts: list[Part], label: File, pin: SecretStr, by: Literal["air", "sea"] = "sea") -> str:
    """Send a parcel."""
    return "Shipped"


def test_the_list_is_searched_and_filtered(engine, rita, sam):
    engine.install(ship)

    def names(**query):
        return [row.split()[0] for row in visit(rita, TOOLS, query).rows]

    assert names(q="PAYMENT money") == ["refund_order"]
    assert names(q="order_id", mode="safe_readonly") == ["get_order"]
    assert {*names(flow="external")} - {*OUR_TOOLS} == {"ship"}
    assert names(agent="support") == ["get_order", "refund_order"]
    assert "No tool matches" in visit(rita, TOOLS, {"mode": "odd"}).text
    assert [visit(sam, TOOLS).status, visit(rita, f"{TOOLS}shp/").status] == [403, 404]
    assert visit(rita, "/admin/agents/support/").follow("get_order").path == f"{TOOLS}get_order/"


def test_a_tools_schema_reads_as_a_table(engine, olga):
    engine.install(ship)
    page = visit(olga, f"{TOOLS}ship/")
    assert page.rows == [
        "parts List: Group of values Required",
        "parts.*.count How many. Whole number Over 0 Required",
        "parts.*.parts List: Group of values Default: [] Optional",
        "label File Required",
        "pin Secret Required",
        'by Choice air sea Default: "sea" Optional',
    ]
    assert "Timeout 5 s Attempts 5" in page["limits"].text
    assert "At once 3 Rate 10 calls in 1 min" in page["limits"].text
    assert "Facts Yes" in visit(olga, f"{TOOLS}refund_order/")["hooks"].text


def test_rules_agents_and_failures_are_those_that_the_person_may_see(
    engine, model, clock, sam, olga, ada, root
):
    set_groups(sam, ["desk"])
    engine.publish_agent("secret", tools=["get_order"], team="desk")
    engine.rules(
        {"tool": "get_*", "agent": "refund", "effect": "deny"},
        {"tool": "send_mail", "effect": "deny"},
    )
    model.script(call("get_order", {"order_id": "missing"}), "No.", call("get_order", {}), "No.")
    engine.run("secret", "Look")
    engine.run("support", "Look")

    everything, page = (visit(each, f"{TOOLS}get_order/") for each in (root, olga))
    assert "no such order" in everything["failures"].text
    assert "Secret" in everything["users"].text
    assert "arguments are not valid" in page["failures"].text
    assert [each for each in ("Secret", "no such order", "Rule 1") if each in page.text] == []
    page = visit(ada, page.path)
    assert "Rule 1 Deny calls of get_* by refund." in page["rules"].text
    assert "Rule 2" not in page.text
    assert "None that you may see" in page["failures"].text
    clock.advance(days=8)
    assert "None that you may see" in visit(root, page.path)["failures"].text


def test_the_catalogue_makes_as_many_queries_for_many_rows(engine, root):
    client, counts = client_of(root), []
    for numbers in (range(2), range(2, 12)):
        for number in numbers:
            engine.install(tool(name=f"tool{number}")(lambda: None))
            engine.publish_agent(f"agent{number}", tools=["get_order", f"tool{number}"])
            engine.run("refund", order_id="missing", amount="1")
        client.get(f"{TOOLS}get_order/")
        with CaptureQueriesContext(connection) as queries:
            client.get(TOOLS)
            page = client.get(f"{TOOLS}get_order/")
        assert page.content.count(b"no such order") == numbers.stop
        counts.append(len(queries))
    assert counts[0] == counts[1]
