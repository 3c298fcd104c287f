"""Limits, owners, signals and questions."""

import pytest

from tests.agentops.api.caller import faulty_fields, problem


def test_a_turn_at_its_limit_goes_on_once_an_operator_raises_it(api, engine, trouble, sam, olga):
    turn = trouble.step_limit()
    shown = api(sam).get(f"turns/{turn.pk}").json()
    assert (shown["limits"]["steps"], shown["error_source"]) == (2, "agent:count")
    assert problem(api(sam).post(f"turns/{turn.pk}/limits", {"steps": 3})) == (403, "forbidden")

    raised = api(olga).post(f"turns/{turn.pk}/limits", {"steps": 3, "cost": 30.5}).json()

    assert (raised["limits"]["steps"], raised["limits"]["cost"]) == (3, "30.5")
    engine.work(turn)
    assert turn.status == "completed"
    assert problem(api(olga).post(f"turns/{turn.pk}/limits", {"steps": 9})) == (409, "turn_ended")


def test_a_wrong_limit_names_its_field(api, waiting, olga):
    wrong = {
        "steps": [200, 10**40, "300", 300.5, True, None],
        "cost": ["NaN", "1e400", "30.000000001", [], True],
        "deadline": ["soon", 5, "2001-01-01T00:00:00Z", "9999-12-31T23:59:59-10:00"],
    }
    path, caller = f"turns/{waiting.pk}/limits", api(olga)
    for field, values in wrong.items():
        for value in values:
            assert faulty_fields(caller.post(path, {field: value})) == [field], value
    assert problem(caller.post(path, {})) == (400, "nothing_changed")


def test_raising_todays_budget_lets_a_turn_go_on(api, engine, trouble, model, clock, olga):
    turn, caller = trouble.spent_budget(model, clock), api(olga)
    budget = caller.get("budgets/support").json()
    assert (budget["spent"], budget["daily_cost"]) == ("1", "1")
    assert faulty_fields(caller.post("budgets/support", {"daily_cost": "1"})) == ["daily_cost"]
    assert problem(caller.get("budgets/nobody")) == (404, "unknown_agent")

    assert caller.post("budgets/support", {"daily_cost": "50"}).json()["daily_cost"] == "50"

    engine.work(turn)
    assert turn.output_text == "Done."
    agent = caller.get("agents/support").json()
    assert (agent["owner"], agent["limits"]["daily_cost"]) == ("olga", "1")


def test_an_operator_changes_the_owner_who_then_finds_the_turn(api, waiting, sam, sue, olga):
    path = f"turns/{waiting.pk}/reassign"
    assert problem(api(sam).post(path, {"owner": "sue"})) == (403, "forbidden")
    assert faulty_fields(api(olga).post(path, {"owner": "nobody"})) == ["owner"]
    assert api(sue).ids("turns") == []
    assert api(olga).post(path, {"owner": "sue"}).json()["owner"] == "sue"
    assert api(sue).ids("turns?owner=sue") == [str(waiting.pk)]


def test_a_signal_is_delivered_once_however_often_it_is_sent(api, engine, trouble, sam):
    turn, caller = trouble.signal(), api(sam)
    shown = caller.get(f"turns/{turn.pk}").json()
    assert (shown["waiting_for"], shown["wake_at"]) == ("signal", shown["items"][0]["timeout_at"])

    def send(payload):
        path, headers = f"turns/{turn.pk}/signals/scanned", {"Idempotency-Key": "one"}
        return caller.post(path, {"payload": payload}, headers=headers)

    first, second = send("Oslo"), send("Oslo")

    assert (first.status_code, second.status_code) == (202, 200)
    assert first.json() == second.json()
    assert problem(send("Lund")) == (422, "idempotency_key_reused")
    engine.work(turn)
    assert turn.output_text == "Oslo"
    assert problem(caller.post(f"turns/{turn.pk}/signals/scanned")) == (409, "turn_ended")


def test_only_those_who_steer_a_turn_can_signal_it(api, waiting, sam, sue, rita, olga):
    path = f"turns/{waiting.pk}/signals/paid"
    statuses = [api(user).post(path).status_code for user in (sam, olga, rita, sue)]
    assert statuses == [202, 202, 403, 404]
    assert faulty_fields(api(sam).post(f"{path}%00")) == ["name"]


def test_the_person_who_is_asked_answers_with_a_value_of_the_right_type(api, engine, trouble, sue):
    turn, question = trouble.question(to="sue")
    caller, path = api(sue), f"questions/{question.pk}/answer"
    [listed] = caller.get("questions?status=open&assignee=sue").json()["results"]
    assert listed["schema"]["properties"]["answer"]["type"] == "integer"
    for wrong in ({"answer": "many"}, {"answer": None}, {}):
        assert faulty_fields(caller.post(path, wrong)) == ["answer"]

    assert caller.post(path, {"answer": 3}).json()["status"] == "answered"

    engine.work(turn)
    assert turn.output_text == "3"
    assert problem(caller.post(path, {"answer": 4})) == (409, "not_open")
    assert caller.ids("questions?status=open") == []
    assert caller.ids("questions?status=closed") == [str(question.pk)]


@pytest.mark.parametrize(("name", "read", "answered"), [("sam", 200, 403), ("rita", 404, 404)])
def test_nobody_else_can_answer(api, trouble, request, sue, name, read, answered):
    _, question = trouble.question(to="sue")
    caller = api(request.getfixturevalue(name))
    assert caller.get(f"questions/{question.pk}").status_code == read
    assert bool(caller.ids("questions")) == (read == 200)
    assert caller.post(f"questions/{question.pk}/answer", {"answer": 3}).status_code == answered
