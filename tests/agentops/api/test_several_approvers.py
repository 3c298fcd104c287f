import jsonschema
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.api.reference import openapi
from tests.agentops.api.caller import faulty_fields, problem
from tests.agentops.api.test_reference import as_json_schema
from tests.support.people import reviewer

LARGE = {
    "tool": "refund_order",
    "effect": "require",
    "when": [{"argument": "amount", "op": ">", "value": 100}],
    "stages": [{"quorum": 1}, {"reviewers": "finance"}],
}


@pytest.fixture
def pending(engine, waiting):
    return engine.request(waiting)


def test_an_edit_over_a_threshold_meets_the_stricter_rule(api, engine, outside, rita, ravi):
    fay = reviewer("fay", "finance")
    engine.rules(LARGE)
    turn = engine.run("refund", order_id="7", amount="40")
    arguments = {"order_id": "7", "amount": "400"}
    edited = api(rita).decide("edit", engine.request(turn), arguments=arguments).json()
    assert edited["rules"] == [{"name": "Rule 1", "version": 1}]
    assert [each["reviewers"] for each in edited["stages"]] == [None, "finance"]

    first = api(ravi).decide("approve", engine.request(turn)).json()
    engine.work()
    assert (first["status"], first["owner"], outside.refunds) == ("pending", "fay", [])
    assert [each["reviewer"] for each in first["stages"][0]["approvals"]] == ["ravi"]
    api(fay).decide("approve", engine.request(turn))
    engine.work()
    assert [amount for _, amount in outside.refunds] == ["400"]


def test_an_edit_cannot_name_another_tool(api, engine, waiting, pending, rita):
    mail = {"to": "eve@example.com", "body": "Hi"}
    answer = api(rita).decide("edit", pending, tool="send_mail", arguments=mail)
    assert faulty_fields(answer) == ["tool"]
    answer = api(rita).decide("edit", pending, arguments={**pending.arguments, "tool": "send_mail"})
    assert faulty_fields(answer) == ["arguments.tool"]
    assert engine.request(waiting) == pending


def test_claim_reassign_comment_and_revoke(api, engine, outside, pending, sam, sue, rita, ravi):
    path = f"approvals/{pending.pk}"
    claimed = api(ravi).post(f"{path}/claim").json()
    assert (claimed["owner"], claimed["is_claimed"]) == ("ravi", True)
    assert faulty_fields(api(ravi).post(f"{path}/reassign", {"owner": "sam"})) == ["owner"]
    assert api(ravi).post(f"{path}/reassign", {"owner": "rita"}).json()["owner"] == "rita"

    said = api(sam).post(f"{path}/comments", {"text": "Urgent"}).json()
    assert api(rita).get(f"{path}/comments").json()["results"] == [said]
    assert problem(api(sue).get(f"{path}/comments")) == (404, "not_found")

    reason = {"reason": "Wrong order"}
    assert problem(api(rita).post(f"{path}/revoke", reason)) == (409, "no_grant")
    api(rita).decide("approve", pending)
    assert problem(api(sam).post(f"{path}/revoke", reason)) == (403, "forbidden")
    assert api(ravi).post(f"{path}/revoke", reason).json()["status"] == "withdrawn"
    engine.work()
    assert outside.refunds == []


def test_requests_and_rules_fit_the_schema_and_list_at_a_fixed_cost(api, engine, root):
    reviewer("fay", "finance")
    engine.rules(LARGE)
    caller, costs, schema = api(root), [], as_json_schema(openapi())
    for _ in range(3):
        engine.approve(engine.run("refund", order_id="7", amount="400"))
        with CaptureQueriesContext(connection) as seen:
            caller.get("approvals")
        costs.append(len(seen))
    assert costs[1] == costs[2]

    for route in ("approvals", "rules"):
        answer = caller.get(f"{route}/{caller.ids(route)[0]}").json()
        content = schema["paths"][f"/api/v1/{route}/{{id}}"]["get"]["responses"]["200"]["content"]
        shape = content["application/json"]["schema"]
        jsonschema.validate(answer, {**shape, "components": schema["components"]})
