"""Definitions, trials and tools through the API."""

from agentops.testing import call
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import DESK, publish
from tests.agentops.api.caller import Caller, faulty_fields, problem
from turns.models import Agent

PATH = "definitions/desk"


def test_an_agent_is_made_changed_compared_rolled_back_and_retired(engine, ada, sam):
    api, staff = Caller(ada), Caller(sam)
    made = api.post(PATH, {"definition": DESK, "note": "First"})
    assert (made.status_code, made.json()["author"]) == (201, "ada")
    definition = api.get(PATH).json()["definition"]
    assert api.post(PATH, {"definition": definition, "seen_version": 1}).status_code == 200
    assert (
        api.post(PATH, {"definition": DESK | {"prompt": "B"}, "seen_version": 1}).status_code == 201
    )
    late = api.post(PATH, {"definition": DESK | {"prompt": "C"}, "seen_version": 1})
    assert problem(late) == (409, "newer_version")

    [lines] = api.get(f"{PATH}/diff").json()["prompt"]
    assert lines[-1] == {"kind": "added", "before": None, "after": 1, "text": "B"}
    assert (
        api.post(f"{PATH}/rollback", {"to": 1, "seen_version": 2}).json()["definition"]
        == definition
    )
    assert [each["version"] for each in api.get(f"{PATH}/versions").json()["results"]] == [3, 2, 1]
    assert api.get(f"{PATH}/export?version=2").content.endswith(b"\n---\nB\n")

    assert api.post(f"{PATH}/retire").json()["is_retired"]
    assert staff.get("agents/desk").status_code == 404
    assert api.get("definitions").json()["results"][0]["version"] == 3
    api.post(f"{PATH}/restore")
    assert staff.get("agents/desk").json()["schema"]["required"] == ["order_id"]
    assert faulty_fields(staff.post("agents/desk/s", {"message": "Hi"})) == ["input.order_id"]


def test_a_wrong_definition_or_caller_is_refused(engine, ada, olga, root):
    api, body = Caller(ada), {"definition": DESK}
    wrong = DESK | {"fields": [{"name": "a", "type": "money"}], "colour": 1}
    assert faulty_fields(api.post(PATH, {"definition": wrong})) == [
        "definition.fields.0.type",
        "definition.colour",
    ]
    assert problem(api.post("definitions/support", body)) == (400, "name_taken")
    assert problem(api.post("definitions/support", body | {"seen_version": 1})) == (
        409,
        "read_only",
    )
    assert problem(api.get("definitions/refund/export")) == (400, "invalid")
    assert problem(Caller(olga).post(PATH, body)) == (403, "forbidden")
    assert problem(Caller(ada, scopes=["read"]).post(PATH, body)) == (403, "missing_scope")

    set_groups(olga, ["finance"])
    publish(root, team="finance")
    assert Caller(olga).get(PATH).status_code == 200
    for read in ("", "/versions", "/diff", "/export"):
        assert problem(api.get(PATH + read)) == (404, "unknown_agent")
    for verb, sent in [
        ("rollback", {"to": 1, "seen_version": 1}),
        ("trials", body | {"seen_version": 1}),
    ]:
        assert problem(api.post(f"{PATH}/{verb}", sent)) == (404, "unknown_agent")


def test_a_trial_reports_where_it_stopped(engine, model, ada):
    api = Caller(ada)
    assert faulty_fields(api.post(f"{PATH}/trials", {"definition": DESK})) == ["input.order_id"]
    assert not Agent.objects.filter(name="desk").exists()

    model.script(call("refund_order", {"order_id": "7", "amount": "4"}), "Stopped.")
    started = api.post(f"{PATH}/trials", {"definition": DESK, "input": {"order_id": "7"}})
    engine.work()
    [stop] = api.get(started["Location"]).json()["stops"]
    assert (stop["fate"], stop["item"]["arguments"]["amount"]) == ("reviewed", "4")
    assert "desk" not in [each["name"] for each in api.get("definitions").json()["results"]]


def test_tools_are_listed_and_read(engine, ada, olga, sam):
    engine.rules({"tool": "refund_order", "effect": "deny"})
    engine.run("refund", order_id="missing", amount="1")
    api = Caller(olga)
    [found] = api.get("tools?q=payment").json()["results"]
    assert (found["name"], found["agents"]) == ("refund_order", ["refund", "support"])
    assert faulty_fields(api.get("tools?mode=odd")) == ["mode"]
    read = api.get("tools/refund_order").json()
    assert (read["rules"], read["hooks"][0]) == (None, "facts")
    assert Caller(ada).get("tools/refund_order").json()["rules"][0]["name"] == "Rule 1"
    assert api.get("tools/get_order").json()["failures"][0]["error"] == "There is no such order."
    assert problem(Caller(sam).get("tools")) == (403, "forbidden")
