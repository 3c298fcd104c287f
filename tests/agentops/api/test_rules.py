from tests.agentops.api.caller import problem
from tests.support.people import UserFactory

SMALL = {
    "name": "Small refunds",
    "effect": "allow",
    "tool": ["refund_order"],
    "when": [{"argument": "amount", "op": "<", "value": 50}],
}


def test_a_rule_is_previewed_proposed_confirmed_and_removed(api, waiting, ada):
    first, second = api(ada), api(UserFactory(holds=["admin"]))
    tried = first.post("rules/preview", {"rule": SMALL}).json()
    assert (tried["needs_second_admin"], tried["calls"][0]["turn"]) == (True, str(waiting.pk))
    assert tried["changes"] == [
        {"before": "Needs 1 from all reviewers", "after": "Runs without review", "count": 1}
    ]

    rule = first.post("rules", {"rule": SMALL, "seen_version": 0}).json()
    assert (rule["version"], rule["rule"], rule["proposal"]["rule"]) == (0, None, SMALL)
    confirm = f"rules/proposals/{rule['proposal']['id']}/confirm"
    assert problem(first.post(confirm)) == (403, "own_proposal")
    assert second.post(confirm).json()["rule"] == SMALL
    assert problem(second.post(confirm.replace("confirm", "decline"))) == (409, "not_pending")
    assert first.ids("rules") == [rule["id"]]

    assert first.post("rules/preview", {"remove": rule["id"]}).json()["changes"][0]["count"] == 1
    remove = f"rules/{rule['id']}/remove"
    assert problem(first.post(remove, {"seen_version": 7})) == (409, "rule_changed")
    assert [each["rule"] for each in first.post(remove).json()["versions"]] == [None, SMALL]


def test_a_faulty_rule_is_refused_with_the_nearest_match(api, ada):
    for path in ("rules", "rules/preview"):
        answer = api(ada).post(path, {"rule": {**SMALL, "tool": "refund_ordr"}})
        assert problem(answer) == (400, "invalid_rule")
        assert "rule.tool: No tool matches 'refund_ordr'. Did you mean" in answer.json()["detail"]
    assert problem(api(ada).post("rules/preview", {})) == (400, "invalid")
    assert problem(api(ada).get(f"rules/{10**30}")) == (404, "not_found")


def test_only_admins_see_or_change_rules(api, olga):
    answers = [api(olga).post(path, {"rule": SMALL}) for path in ("rules", "rules/preview")]
    assert {problem(each) for each in [*answers, api(olga).get("rules")]} == {(403, "forbidden")}
