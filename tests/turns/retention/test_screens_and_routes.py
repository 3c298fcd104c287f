import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import visit
from tests.turns.retention import story
from turns.models import AgentTurn
from turns.models.retention import Erasure
from turns.retention.erasing import erase_session
from turns.retention.holds import place_hold

SCREEN = "/admin/retention/"


@pytest.fixture
def turn(engine):
    engine.install(story.read_up, story.errand)
    return engine.run("errand", topic="Hello", session="chat")


def test_an_admin_holds_releases_and_erases_in_the_console(engine, turn, ada, olga, lifetimes):
    lifetimes(session_days=30)
    assert visit(olga, SCREEN).status == 403
    page = visit(ada, SCREEN)
    assert ("30 days" in page["session_days"].text, "No limit" in page["memory_days"].text) == (
        1,
        1,
    )
    page = page.press("Place the hold", person="nobody", reason="Case <1>")
    assert (page.status, page.fields("Place the hold")["reason"]) == (400, "Case <1>")
    page = page.press("Place the hold", person="sam")
    assert "Case <1>" in page["in-force"].text

    assert visit(ada, SCREEN, {"session": "12345678"}).status == 400
    blocked = visit(ada, SCREEN, {"session": turn.reference})
    assert turn.reference in blocked["latest"].text
    assert "legal hold" in blocked["blockers"].text
    assert "disabled" in blocked.button("Erase 1 turn").attributes
    page.press("Release the hold on sam")

    page = visit(ada, SCREEN, {"person": "sam"}).press("Erase 1 turn", reason="Ticket 7")
    assert (page.status, "Tick this" in page.text) == (400, True)
    engine.run("errand", topic="More", session="chat")
    page = page.press("Erase 1 turn", understood="on")
    assert (page.status, "more turns than you were shown" in page.text) == (409, True)
    assert "Ticket 7" in page.press("Erase 2 turns")["erasures"].text
    assert "already been erased" in visit(ada, SCREEN, {"session": turn.reference}).text


def test_the_lists_make_a_constant_number_of_queries(engine, turn, ada):
    api = Caller(ada)

    def queries(more):
        for _ in range(more):
            gone = engine.run("errand", topic="Hello")
            erase_session(gone.session_id, actor=ada, reason="Ticket 7")
            place_hold(actor=ada, session=turn.reference, reason=gone.reference)
            place_hold(actor=ada, person="rita", reason=gone.reference)
        api.get("retention")
        with CaptureQueriesContext(connection) as captured:
            visit(ada, SCREEN), api.get("retention/holds"), api.get("retention/erasures")
        return len([each for each in captured if '"turns_' in each["sql"]])

    assert queries(1) == queries(2)


def test_the_api_does_the_same(turn, ada, olga):
    api, erasure = Caller(ada), f"retention/sessions/{turn.session_id}/erasure"
    for path in ("retention", "retention/holds", "retention/erasures", erasure):
        assert Caller(olga).get(path).status_code == 403
    assert api.get("retention").json()["session_days"] is None
    unknown = api.post("retention/holds", {"session_id": "?", "reason": "Case 1"}).json()
    assert [each["field"] for each in unknown["errors"]] == ["session_id"]
    hold = api.post("retention/holds", {"session_id": str(turn.pk), "reason": "Case 1"}).json()
    assert hold["session_id"] == str(turn.session_id)
    found = api.get(erasure).json()
    assert (found["counts"]["turns"], found["blockers"][0]["code"]) == (1, "legal_hold")
    assert api.post(erasure, {"reason": "Ticket 7"}).json()["code"] == "legal_hold"

    assert api.post(f"retention/holds/{hold['id']}/release").json()["released_by"] == "ada"
    assert api.get("retention/holds?status=in_force").json()["results"] == []
    assert api.get("retention/people/nobody/erasure").status_code == 404
    assert api.post(erasure, {"reason": " "}).status_code == 400
    done = api.post("retention/people/sam/erasure", {"reason": "Ticket 7", "seen_turns": 1})
    assert (done.status_code, done.json()["person"]) == (200, "sam")
    assert api.get("retention/erasures?status=finished").json()["results"] == [done.json()]


def test_the_command_shows_what_would_go_and_erases_only_when_told(turn):
    def erase(*arguments):
        call_command(
            "erase", "--session", turn.reference, *arguments, stdout=(out := io.StringIO())
        )
        return out.getvalue()

    assert "1  Conversations" in erase()
    with pytest.raises(CommandError, match="Say why"):
        erase("--yes")
    assert not Erasure.objects.exists()
    assert "Erased." in erase("--yes", "--reason", "Ticket 7")
    assert (AgentTurn.objects.get().output_text, erase()) == (
        "",
        "There is nothing left to erase.\n",
    )
