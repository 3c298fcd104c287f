"""One box finds a turn by any id or value, and only for those who may see it."""

import pytest

from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import request_path, turn_path, visit
from tests.support.batches import started
from turns.actions.submit import submit
from turns.models import AgentTurn
from turns.reports import search

VALUE = 'Zoë "7\\B" 100%'


@pytest.fixture
def turns(engine, sam):
    input = {"order_id": VALUE, "amount": "5"}
    sent = submit(
        "refund", session_key="desk-9", requester=sam, input=input, idempotency_key="k-77"
    )
    other = engine.run("refund", order_id="1042", amount="6")
    engine.approve(other)
    sent.turn.refresh_from_db()
    return sent.turn, other


def found(user, words):
    turns = search.search(AgentTurn.objects.visible_to(user), words)
    return list(turns.order_by("created_at"))


@pytest.mark.parametrize("many", [0, 2000])
def test_any_id_or_value_finds_its_turn(engine, turns, olga, sue, monkeypatch, many):
    monkeypatch.setattr(search, "MANY", many)
    waiting, ended = turns
    asked, step = engine.request(waiting), ended.items.last()
    for_waiting = [
        *(waiting.pk, waiting.reference.lower(), waiting.session_id, asked.pk, asked.action_hash),
        *("desk-9", "k-77", f" {VALUE} ", 'zoë "7', "0%"),
    ]

    for words in for_waiting:
        assert (found(olga, str(words)), found(sue, str(words))) == ([waiting], []), words
    for words in (step.idempotency_key, step.grant_id, "1042"):
        assert found(olga, str(words)) == [ended], words
    for words in ("SAM", "notify"):  # A person, and what only a step's arguments hold.
        assert found(olga, words) == [waiting, ended], words
    for words in ("1_42", "1%2", "a\x00b", "f" * 64):
        assert found(olga, words) == [], words


def test_the_box_leads_to_an_ids_own_page(engine, turns, olga, sue):
    waiting, ended = turns
    asked = engine.request(waiting)

    def searched(user, words):
        return visit(user, "/admin/search/", {"q": words})

    assert searched(olga, f" {asked.pk} ").path == request_path(asked)
    assert searched(olga, waiting.pk).path == turn_path(waiting)
    assert [ended.reference in row for row in searched(olga, "1042").rows] == [True]
    batch = started(engine.requester)
    assert searched(olga, batch.reference).path == f"/admin/batches/{batch.pk}/"
    for key in (asked.pk, batch.pk):
        assert "No turn matches" in searched(sue, key).text
    listed = Caller(olga).get("turns?q=1042").json()["results"]
    assert [each["id"] for each in listed] == [str(ended.pk)]


def test_days_are_cut_in_the_readers_time_zone(engine, olga):
    turn = engine.submit("refund", order_id="1", amount="5")
    AgentTurn.objects.update(created_at="2030-01-31T23:30:00Z")
    olga.time_zone = "Europe/Oslo"
    olga.save()

    def rows(**query):
        return [turn.reference in row for row in visit(olga, "/admin/turns/", query).rows]

    assert rows(since="2030-02-01", until="2030-02-01") == [True]
    assert rows(until="2030-01-31") == rows(until="9999-12-31") == []
