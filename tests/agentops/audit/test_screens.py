"""Searching, downloading and asking why, in the console and through the API."""

import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.presenting.audit import spreadsheet
from agentops.sdk import Run, SecretStr, tool
from agentops.testing import call
from approvals.models import Checkpoint, TrailEntry
from approvals.people.absences import plan_absence
from approvals.people.accounts import set_groups, set_roles
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.audit.tampering import run, tampering
from tests.agentops.console.pages import client_of, visit
from tests.support.people import reviewer
from tools.base import clock
from turns.actions.collaborate import comment
from turns.actions.edit import edit
from turns.models import AgentEvent, AgentTurn

AUDIT = "/admin/audit/"


def found(user, query=""):
    return Caller(user).get(f"audit?limit=200&{query}").json()["results"]


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


@pytest.fixture
def edited(engine, model, ravi, ada):
    """A model's refund of 400, which Ravi cut to 40 and Rita approved in Fay's place."""
    fay = reviewer("fay", "finance")
    set_groups(ravi, ["finance"])
    away = {"starts_at": clock.now(), "ends_at": clock.after(3600)}
    plan_absence(fay, stand_in="rita", actor=ada, **away)
    engine.rules({"tool": "refund_order", "effect": "require", "reviewers": "finance"})
    model.script(call("refund_order", {"order_id": "7", "amount": "400"}), "Done")
    turn = engine.run("support", "Refund <b>order</b> 7")
    request, less = engine.request(turn), {"order_id": "7", "amount": "40"}
    edit(request.pk, reviewer=ravi, seen_hash=request.action_hash, arguments=less)
    engine.approve(turn)
    return turn.items.get(tool="refund_order")


def test_operators_see_their_teams_turns_and_admins_the_trail(engine, model, refunded, olga, ada):
    engine.publish_agent("payroll", tools=[], team="hr")
    set_groups(engine.requester, ["hr"])
    model.script("Done")
    hidden = engine.run("payroll", "Pay")
    assert {each["chain"] for each in found(olga)} == {str(refunded.pk)}
    assert {each["chain"] for each in found(ada)} == {"trail"}
    assert found(olga, f"turn={hidden.pk}") == []
    assert {row["chain"] for row in csv_rows(Caller(olga).get("audit/csv"))} == {str(refunded.pk)}
    assert Caller(olga).get(f"turns/{hidden.pk}/bundle").status_code == 404


def test_who_may_download_what(refunded, sam, rita, olga, ada):
    routes = ["audit", "audit/csv", "audit/keys", "audit/heads", f"turns/{refunded.pk}/bundle"]
    for user, statuses in [
        (sam, [403, 403, 403, 403, 403]),
        (rita, [403, 403, 403, 403, 403]),
        (olga, [200, 200, 200, 403, 200]),
        (ada, [200, 200, 200, 200, 404]),
    ]:
        api, browser = Caller(user), client_of(user)
        assert [api.get(each).status_code for each in routes] == statuses
        assert [browser.get(f"/admin/{each}/").status_code for each in routes] == statuses


def test_downloads_verify_with_the_downloaded_key(refunded, root, tmp_path):
    routes = {"key": "audit/keys", "heads": "audit/heads", "turn": f"turns/{refunded.pk}/bundle"}
    for name, route in routes.items():
        (tmp_path / name).write_bytes(client_of(root).get(f"/admin/{route}/").getvalue())
    assert run("verify", tmp_path / "turn", "--public-key", tmp_path / "key")[0] == 0
    assert run("verify", "--heads", tmp_path / "heads")[0] == 0


def test_damage_is_shown_and_no_bundle_is_given(refunded, olga):
    run("sign")
    with tampering():
        AgentTurn.objects.update(message="Forged")
        assert problem(Caller(olga).get(f"turns/{refunded.pk}/bundle")) == (409, "record_damaged")
        Checkpoint.objects.update(signature="")
        assert "The record is not being signed. Checkpoint 2" in visit(olga, AUDIT)["fault"].text


def test_entries_read_as_sentences_and_filters_live_in_the_url(refunded, root):
    page = visit(root, AUDIT, {"person": "Rita"})
    assert page.rows[0].startswith("rita approved “Refund 123.45 on order 7”.")
    assert page.rows[1].startswith("The system changed the roles of rita.")
    assert page.fields("Search")["person"] == "Rita"
    assert "The call ran" in page.follow("Why?").text
    assert "Nothing matches" in visit(root, AUDIT, {"person": "nobody"}).text


def test_each_filter_narrows(clock, engine, refunded, root):
    clock.advance(days=1)
    midway, later = clock.now(), engine.run("refund", order_id="88", amount="1")
    reads = found(root, f"tool=get_order&turn={refunded.reference}")
    assert [each["type"] for each in reads] == ["tool_completed", "tool_started", "tool_proposed"]
    on_88 = found(root, "target=ORDER 88")
    assert {(each["chain"], each["tool"]) for each in on_88} == {(str(later.pk), "refund_order")}
    assert [each["actor"] for each in found(root, "type=approval_given")] == ["rita"]
    assert {each["target"] for each in found(root, "target=support")} == {"support"}
    time = f"{midway - timedelta(hours=1):%Y-%m-%dT%H:%M}"
    assert {each["chain"] for each in found(root, f"since={time}")} == {str(later.pk), "trail"}
    assert {each["chain"] for each in found(root, f"until={time}")} == {str(refunded.pk), "trail"}


def test_a_call_is_found_by_a_fact_or_by_its_receipt(engine, refunded, olga):
    @tool
    def pay() -> str:
        return "Transfer T-0004"

    @pay.facts
    def account() -> dict:
        return {"iban": "NO93 8601"}

    def settle(run: Run) -> None:
        run.call(pay)

    engine.install(pay)
    engine.approve(turn := engine.play(settle))
    for words in ("t-0004", "NO93 8601"):
        [approval] = found(olga, f"target={words}&type=approval_given")
        assert (approval["chain"], approval["actor"]) == (str(turn.pk), "rita")


def test_a_search_for_a_person_finds_what_was_done_in_their_place(edited, olga):
    assert [each["actor"] for each in found(olga, "person=fay")] == ["rita"]


def test_a_bad_filter_is_named_and_finds_nothing(refunded, olga):
    for name, value in [
        ("since", "01/02/2030"),
        ("until", "0001-01-01T00:00:00%2B14:00"),
        ("type", "nonsense"),
        ("turn", "xyz"),
        ("person", "%00"),
    ]:
        assert faulty_fields(Caller(olga).get(f"audit?{name}={value}")) == [name]
        page = visit(olga, f"{AUDIT}?{name}={value}")
        assert (page.rows, f"id_{name}_error" in page) == ([], True)
        assert client_of(olga).get(f"{AUDIT}csv/?{name}={value}").status_code == 400
    for query in ("persn=sam", "cursor=1", "limit=0", "tool="):
        assert problem(Caller(olga).get(f"audit?{query}"))[0] == 400


def test_pages_have_no_gap_or_repeat_while_rows_arrive(engine, refunded, root, monkeypatch):
    api, seen, link = Caller(root), [], "audit?limit=7"
    count = AgentEvent.objects.count() + TrailEntry.objects.count()
    monkeypatch.setattr(spreadsheet, "PAGE", 4)
    assert len(csv_rows(api.get("audit/csv"))) == count
    while link:
        page = api.get(link).json()
        seen += [(each["at"], each["hash"]) for each in page["results"]]
        link = page["next"]
        engine.submit("refund", order_id="8", amount="1")
    assert len(seen) == len(set(seen)) == count
    assert seen == sorted(seen, reverse=True)


def test_more_turns_take_no_more_queries(engine, refunded, root):
    def queries():
        browser = client_of(root)
        with CaptureQueriesContext(connection) as captured:
            assert browser.get(AUDIT).status_code == 200
        return len(captured)

    few = queries()
    for order in "123":
        engine.approve(engine.run("refund", order_id=order, amount="1"))
    assert queries() == few


def test_no_cell_starts_a_formula(engine, rita, olga):
    request = engine.request(engine.run("refund", order_id="7", amount="1"))
    notes = {
        "=1+1": "'=1+1",
        "+1": "'+1",
        "-1": "'-1",
        "@SUM(A1)": "'@SUM(A1)",
        "\uff1d1": "'\uff1d1",
        'a;=1\n"=2",b': "a;'=1\n'\"=2\",b",
        "a\t=1": "a⟨U+0009⟩=1",
    }
    for note in notes:
        comment(request.pk, actor=rita, text=note)
    rows = csv_rows(client_of(olga).get(f"{AUDIT}csv/?type=approval_commented"))
    assert [row["note"] for row in reversed(rows)] == list(notes.values())


def test_secrets_are_masked(engine, olga):
    @tool(summary="Log in with {password}", target="{password}")
    def log_in(password: SecretStr) -> str:
        raise OSError(password.get_secret_value())

    def enter(run: Run) -> None:
        run.call(log_in, password=SecretStr("hunter2"))

    engine.install(log_in)
    turn = engine.play(enter)
    engine.approve(turn)
    for path in (AUDIT, f"{AUDIT}csv/", f"{AUDIT}why/{turn.items.get().pk}/"):
        text = client_of(olga).get(path).getvalue().decode()
        assert ("••••" in text, "hunter2" in text, "sealed:" in text) == (True, False, False)


def test_why_tells_all_from_the_request_to_the_result(edited, olga, settings):
    page, prompt = visit(olga, f"{AUDIT}why/{edited.pk}/"), edited.turn.version.prompt
    for part, words in [
        ("asked", "sam asked"),
        ("asked", "Refund <b>order</b> 7"),
        ("agent", "Support, version 1"),
        ("agent", settings.DEFAULT_MODEL),
        ("agent", " ".join(prompt.split())),
        ("proposal", '"400"'),
        ("round-1", "Rule Rule 1, version 1"),
        ("round-1", "Edited by ravi"),
        ("round-2", "Approved by rita, standing in for fay (finance)"),
        ("grant", edited.grant.action_hash),
        ("call", "Amount 40 "),
        ("call", "Result Refunded 40"),
    ]:
        assert words in page[part].text
    why = Caller(olga).get(f"items/{edited.pk}/why").json()
    assert [each["arguments"]["amount"] for each in why["requests"]] == ["400", "40"]
    assert [each["stands_in_for"] for each in why["decisions"]] == [[], ["fay"]]
    assert (why["agent"]["prompt"], why["rules"][0]["rule"]["reviewers"]) == (prompt, "finance")


def test_why_is_for_those_who_see_the_turn_and_keeps_the_prompt_from_staff(edited, sam, sue):
    assert "The prompt" not in visit(sam, f"{AUDIT}why/{edited.pk}/")["agent"].text
    why = Caller(sam).get(f"items/{edited.pk}/why").json()
    assert (why["agent"]["prompt"], why["rules"][0]["rule"]) == (None, None)
    assert visit(sue, f"{AUDIT}why/{edited.pk}/").status == 404
    assert Caller(sue).get(f"items/{edited.pk}/why").status_code == 404


@pytest.mark.parametrize(
    ("effect", "words"),
    [("allow", "The rule “Rule 1” gave it."), ("deny", "A rule denied it Version 1 of the rule.")],
)
def test_why_names_the_rule_that_decided_alone(engine, olga, effect, words):
    engine.rules({"tool": "refund_order", "effect": effect})
    item = engine.run("refund", order_id="7", amount="1").items.last()
    assert words in visit(olga, f"{AUDIT}why/{item.pk}/").text


@pytest.mark.parametrize("role", ["auditor", "operator", "admin"])
def test_why_keeps_the_prompt_from_a_reviewer_who_oversees_other_teams(engine, model, rita, role):
    engine.publish_agent("payroll", tools=["refund_order"], team="hr")
    set_groups(engine.requester, ["hr"])
    set_roles(rita, ["reviewer", role])
    set_groups(rita, ["finance"])
    engine.rules({"tool": "refund_order", "effect": "require", "reviewers": "finance"})
    model.script(call("refund_order", {"order_id": "7", "amount": "40"}))
    item = engine.run("payroll", "Pay").items.get(tool="refund_order")
    for groups, is_shown in [(["finance"], False), (["finance", "hr"], True)]:
        set_groups(rita, groups)
        prompt = Caller(rita).get(f"items/{item.pk}/why").json()["agent"]["prompt"]
        page = visit(rita, f"{AUDIT}why/{item.pk}/")
        assert (prompt is not None, "The prompt" in page["agent"].text) == (is_shown, is_shown)
