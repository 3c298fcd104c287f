import uuid

import pytest

from tests.agentops.api.caller import faulty_fields, problem

HAPPENED = {"outcome": "committed", "note": "It is on the statement."}


def test_the_queue_gives_the_key_and_the_evidence(api, trouble, olga):
    turn, item = trouble.doubt(crash="silent")
    _, later = trouble.doubt()

    first, second = api(olga).get("items?status=in_doubt").json()["results"]

    assert (first["id"], second["id"]) == (str(item.pk), str(later.pk))
    assert (first["turn"], first["idempotency_key"]) == (str(turn.pk), item.idempotency_key)
    assert first["arguments"] == {"payee": "Kim"}
    [attempt] = first["unknown_attempts"]
    assert (attempt["number"], attempt["ended_at"], attempt["has_late_result"]) == (1, None, False)
    assert "no reconcile hook" in first["last_finding"]["note"]
    assert api(olga).get(f"items/{item.pk}").json() == first
    assert api(olga).ids(f"items?status=in_doubt&turn={turn.pk}") == [str(item.pk)]


@pytest.mark.parametrize("query", ["", "?status=failed"])
def test_only_items_in_doubt_can_be_listed(api, olga, query):
    assert faulty_fields(api(olga).get(f"items{query}")) == ["status"]


def test_a_write_that_happened_gives_its_turn_the_stated_result(api, engine, trouble, olga):
    turn, item = trouble.doubt()
    answer = api(olga).post(f"items/{item.pk}/resolve", {**HAPPENED, "result": "Receipt 7"})
    assert (answer.status_code, answer.json()["status"]) == (200, "committed")
    engine.work(turn)
    assert (turn.output_text, trouble.payments) == ("Receipt 7", 1)
    assert problem(api(olga).post(f"items/{item.pk}/resolve", HAPPENED)) == (409, "not_in_doubt")


def test_a_write_that_did_not_happen_needs_a_new_approval(api, engine, trouble, olga):
    turn, item = trouble.doubt()
    api(olga).post(f"items/{item.pk}/resolve", {"outcome": "not_committed", "note": "No trace."})
    engine.work(turn)
    assert (turn.status, trouble.payments) == ("awaiting_approval", 1)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"outcome": "maybe"}, "outcome"),
        ({"outcome": []}, "outcome"),
        ({"note": " "}, "note"),
        ({"note": None}, "note"),
        ({"outcome": "not_committed", "result": 1}, "result"),
        ({"seen_attempts": True}, "seen_attempts"),
        ({"reason": "x"}, "reason"),
    ],
)
def test_a_wrong_resolution_names_its_field(api, trouble, olga, change, field):
    _, item = trouble.doubt()
    assert faulty_fields(api(olga).post(f"items/{item.pk}/resolve", HAPPENED | change)) == [field]


def test_a_resolution_is_refused_if_there_was_an_attempt_since(api, trouble, olga):
    _, item = trouble.doubt()
    answer = api(olga).post(f"items/{item.pk}/resolve", {**HAPPENED, "seen_attempts": 0})
    assert problem(answer) == (409, "attempted_again")


def test_looking_again_settles_it_once_the_effect_shows(api, trouble, olga):
    _, item = trouble.doubt(has_hook=True, crash="silent")
    assert api(olga).post(f"items/{item.pk}/look").json()["status"] == "in_doubt"
    trouble.receipt = "Found"
    assert api(olga).post(f"items/{item.pk}/look").json()["result"] == "Found"
    assert trouble.payments == 1


def test_only_an_operator_settles_a_doubt(api, trouble, sam, sue, rita, olga):
    _, item = trouble.doubt()
    for user, status in [(sam, 403), (rita, 403), (sue, 404)]:
        assert api(user).get(f"items/{item.pk}").status_code == status
        assert api(user).post(f"items/{item.pk}/resolve", HAPPENED).status_code == status
        assert api(user).post(f"items/{item.pk}/look").status_code == status
    assert problem(api(olga).post(f"items/{uuid.uuid4()}/resolve", HAPPENED)) == (404, "not_found")
