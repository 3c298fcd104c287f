import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.console.replays.marking import marked_fields, marked_texts
from agentops.sdk import tool
from agentops.testing import Point, call, text
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import turn_path, visit
from tests.agentops.replays.conftest import LOOK, REFUND, give_to_another_team
from tools.base.secrets import MASK
from turns.actions.cancel import cancel
from turns.actions.replay import fork, start_replay
from turns.context.scripts import script_of
from turns.models import Agent, Brief
from turns.reports.comparison import compare
from turns.retention.erasing import erase_session

UUID = r"[0-9a-f-]{36}"
OTHER = call("get_order", {"order_id": "2"})
SMALLER = call("refund_order", {"order_id": "1", "amount": "2"})


def signs(turn):
    marks = {"same": "=", "changed": "~", "added": "+", "missing": "-", "ahead": "."}
    return "".join(marks[each.likeness] for each in compare(turn.pk, turn.requester).pairs)


def shown(turn):
    return visit(turn.requester, turn_path(turn, "comparison"))


def marks(element, tag):
    return [each.text for each in element.all(tag)]


def from_script(source, actor, version, /, **options):
    asked = {"message": source.message, "input_text": "{}", "brief": Brief()}
    return start_replay(version, script_of(source), actor=actor, **asked, **options)


def test_steps_stay_aligned_when_some_are_left_out_added_or_changed(engine, model, source, olga):
    refunding, done = [text("I will refund it."), REFUND], "Refunded 5 dollars."
    cases = [
        ([LOOK, refunding, done], "====="),
        ([refunding, done], "--==="),
        ([LOOK, OTHER, refunding, done], "==++==="),
        ([SMALLER, "Refunded 2."], "=--~~"),
        (["No."], "~----"),
    ]
    for replies, expected in cases:
        model.script(*replies)
        turn = fork(source.pk, actor=olga)
        engine.work()
        assert signs(turn) == expected


def test_the_page_folds_what_was_kept_and_marks_each_difference(engine, model, source, olga, ada):
    model.script([text("I will refund <i>part</i>."), SMALLER], "Refunded 2\u200b dollars.")
    prompt = source.version.prompt.replace("support", "refund")
    turn = fork(source.pk, actor=olga, from_ordinal=3, prompt=prompt, model="anthropic/other")
    sibling = fork(source.pk, actor=olga, from_ordinal=6)
    engine.work()
    page = shown(turn)
    assert "first difference is at step 3" in page["verdict"].text
    assert "open" not in page["kept"].attributes
    assert len(list(page["kept"].all("li"))) == 2
    assert page["pair-3"].text.startswith("The runs first differ here ~ Changed")
    assert "<i>" not in page.html
    assert (marks(page["pair-4"], "del"), marks(page["pair-4"], "ins")) == (["5"], ["2"])
    assert "Not in the record" in page["pair-4"].text
    assert marks(page["outputs"], "ins") == ["2⟨U+200B⟩"]
    assert marks(page["definition"], "ins") == ["refund"]
    assert all(each in page["facts"].text for each in ("anthropic/other", "Left the record"))
    assert "300 in, 60 out 200 in, 40 out" in page["facts"].text
    assert "connection" not in page
    assert "gave the same output" in page.follow(sibling.reference)["verdict"].text

    erase_session(source.session_id, actor=ada, reason="Asked for")
    page = shown(turn)
    assert ("was erased" in page.text, "Refunded" in page.text) == (True, False)
    assert Caller(olga).get(f"turns/{turn.pk}/comparison").json()["steps"] == []


def test_a_running_replay_is_followed_and_lacks_nothing_yet(engine, model, source, olga):
    turn = fork(source.pk, actor=olga, from_ordinal=3)
    assert signs(turn) == "....."
    engine.crash(Point.MODEL_INTENDED)
    page = shown(turn)
    assert (signs(turn), "first differ" in page.text) == ("==...", False)
    assert page["connection"].get("data-socket").startswith(f"/ws/turns/{turn.pk}")
    model.script("No.")
    engine.work()
    assert signs(turn) == "==~--"
    assert (page["status"].text, shown(turn)["status"].text) == ("", "The replay has ended.")


def test_a_replay_without_a_source_is_compared_with_its_script(engine, model, source, olga):
    model.script(LOOK, SMALLER, "Done.")
    turn = from_script(source, olga, source.version)
    engine.work()
    assert signs(turn) == "=~"
    assert "made from a script" in shown(turn)["verdict"].text
    found = Caller(olga).get(f"turns/{turn.pk}/comparison").json()
    assert (found["original"], found["steps"][0]["original"]["id"]) == (None, None)


def test_a_sensitive_result_is_not_shown_and_its_copy_is_no_difference(engine, model, olga):
    @tool(mode="safe_readonly", sensitive=True)
    def salaries() -> str:
        return "SALARY"

    def reply(request):
        results = model.results()
        if len(results) == 1:
            return call("get_order", {"order_id": re.search(UUID, results[0]["content"])[0]})
        return "Done." if results else call("salaries", {})

    engine.install(salaries)
    engine.publish_agent("payroll", tools=["salaries", "get_order"])
    model.otherwise = reply
    source = engine.run("payroll", "Look.")
    turns = [fork(source.pk, actor=olga), from_script(source, olga, source.version)]
    engine.work()
    assert list(map(signs, turns)) == ["=====", "=="]
    for page in map(shown, turns):
        assert ("SALARY" in page.html, "is sensitive" in page.text) == (False, True)


def test_operating_the_replay_is_not_enough_to_see_its_source(engine, source, olga):
    engine.publish_agent("open", tools=[])
    turn = from_script(source, olga, Agent.objects.get(name="open").current_version, source=source)
    assert shown(turn).status == 200
    give_to_another_team()
    assert shown(turn).status == 404


def test_more_steps_and_replays_cost_no_more_queries(engine, model, olga):
    def queries(count):
        model.script([call("get_order", {"order_id": str(n)}) for n in range(count)], "Done.")
        source = engine.run("support", "Look.")
        turn = fork(source.pk, actor=olga, from_ordinal=count + 3)
        engine.work()
        for _ in range(count - 1):
            cancel(fork(source.pk, actor=olga).pk, actor=olga, reason="")
        api = Caller(olga)
        with CaptureQueriesContext(connection) as made:
            assert len(shown(turn).rows) > count
            visit(olga, turn_path(source, "fork"))
            api.get(f"turns/{source.pk}/replays")
            api.get(f"turns/{turn.pk}/comparison")
        return len(made)

    assert queries(2) == queries(20)


@pytest.mark.once
def test_a_difference_is_found_however_much_comes_before_it():
    same = "word " * 50_000
    old, new = marked_texts(f"{same}1.50 {same}", f"{same}1.05 {same}", room=600)
    assert [[text for text, differs in side if differs] for side in (old, new)] == [
        ["1.50"],
        ["1.05"],
    ]
    assert sum(len(text) for text, _differs in old) <= 600
    fields = {str(number): number for number in range(500)}
    _old, changed = marked_fields(fields, fields | {"499": "499"}, room=600)
    assert (changed.shown[-1].name, changed.more) == ("499", 488)
    assert changed.shown[-1].pieces == [('"', True), ("499", False), ('"', True)]
    secrets = [f"sealed:{letter * 64}" for letter in "ab"]
    assert marked_texts(*secrets, room=20)[0] == [(MASK, True)]
