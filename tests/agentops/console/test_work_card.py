"""The work card: on the turn's page, as CSV and in the API."""

import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.sdk import Run, tool
from agentops.testing import Reply, call
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import client_of, request_path, turn_path, visit
from tests.agentops.console.stories import trial
from tests.support.people import reviewer
from turns.actions.answer import answer
from turns.actions.resolve import resolve
from turns.actions.signal import send_signal
from turns.models import AgentTurn, Artifact
from turns.reports import card_csv
from turns.reports.card import card_of, cards_of

CARDS = "/admin/turns/cards.csv"


def rows_of(response):
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


@pytest.fixture
def complaint(engine):
    """It has announced a plan and read a stranger's mail, and waits for a reviewer."""

    @tool(mode="safe_readonly", flows=["untrusted"])
    def read_mail() -> str:
        return "It broke."

    @tool(summary="Pay {payee}")
    def pay(payee: str) -> None: ...

    def complaint(run: Run) -> None:
        run.plan(("Read it", read_mail), ("Pay them", pay), "Close the case")
        run.call(read_mail)
        run.call(pay, payee="Kim\n9. [Done] Forged")

    engine.install(read_mail, pay)
    return engine.play(complaint)


def test_the_receipt_says_who_has_it_and_ticks_the_plan_off(engine, complaint, sam):
    page = visit(sam, turn_path(complaint))
    assert page["next"].text == (
        "Who has it now rita Who must decide 1 reviewer "
        "Next action Approve or reject the proposed action"
    )
    assert ("Read it read_mail Done Pay them pay Under way Close the case To do") in page[
        "announced"
    ].text
    assert "It grants nothing." in page["announced"].text
    assert page["unsettled"].text.startswith("Pay Kim")
    assert "From the tool read_mail Untrusted source" in page["step-2"].text
    assert "The agent announced a plan" in page["timeline"].text

    engine.approve(complaint)

    page = visit(sam, turn_path(complaint))
    assert "Pay them pay Done Close the case Not checked" in page["announced"].text
    assert "From the tool pay Approved by rita" in page["step-3"].text
    assert "Untrusted" not in page["step-3"].text
    assert ("next" in page, "unsettled" in page) == (False, False)


def test_a_turn_without_a_plan_says_so_and_a_rejection_names_its_reviewer(refund, asked, sam, rita):
    assert "no-plan" in visit(sam, turn_path(refund))
    visit(rita, request_path(asked)).press("Reject this", reason="No")
    assert "Rejected by rita" in visit(sam, turn_path(refund))["step-2"].text


def test_a_models_claim_stands_apart_from_the_record(engine, model, sam):
    model.script("I **refunded** everything.")
    turn = engine.run("support", "Refund it")
    page = visit(sam, turn_path(turn))
    assert "The record shows 0 changes." in page["outcome"].text
    assert "in its own words" in page["reply"].text
    assert [each.text for each in page["output"].all("strong")] == ["refunded"]
    assert "and not checked" in page["step-1"].text
    exported = client_of(sam).get(f"{turn_path(turn)}card.csv").getvalue().decode()
    assert "refunded" not in exported + Caller(sam).get(f"turns/{turn.pk}/card").text


def test_each_result_names_its_source(engine, trouble, sam, olga):
    def told(turn):
        engine.work(turn)
        [step] = card_of(turn).done
        return step.source, step.source_name

    asking, question = trouble.question()
    assert (card_of(asking).holder, card_of(asking).next_action) == ("sam", "answer")
    answer(question.pk, actor=sam, value=3)
    assert told(asking) == ("person", "sam")

    shipping = trouble.signal()
    send_signal(shipping.pk, "scanned", actor=olga)
    assert told(shipping) == ("signal", "olga")

    doubted, item = trouble.doubt()
    assert (card_of(doubted).must_decide, card_of(doubted).next_action) == ("An operator", "settle")
    resolve(item.pk, actor=olga, outcome="committed", note="Seen")
    assert told(doubted) == ("operator", "olga")

    trouble.receipt = "Paid"
    assert told(trouble.doubt(has_hook=True)[0]) == ("lookup", "pay")


def test_the_card_counts_missing_approvals_and_names_a_rule_that_allowed(engine):
    fay, _ = reviewer("fay", "finance"), reviewer("fred", "finance")
    engine.rules({"tool": "refund_order", "effect": "require", "reviewers": "finance", "quorum": 2})
    turn = engine.run("refund", order_id="1", amount="5")
    assert card_of(turn).must_decide == "2 reviewers from finance"
    engine.approve(turn, by=fay)
    assert (card_of(turn).must_decide, card_of(turn).holder) == ("1 reviewer from finance", "fred")

    engine.rules({"tool": "refund_order", "effect": "allow"})
    step = card_of(engine.run("refund", order_id="2", amount="5")).done[-1]
    assert (step.allowed_by_rule, step.approved_by) == ("Rule 1", [])


def test_a_trial_says_so_and_lists_the_writes_that_it_stopped_before(engine, model, ada):
    model.script(Reply([call("refund_order", {"order_id": "7", "amount": "5"})]), "I would have.")
    page = visit(ada, turn_path(trial(engine, ada, "refund_order")))
    assert page["status"].text == "Completed Trial"
    assert page["trial"].text.endswith("It stopped before: Refund 5 on order 7")
    assert "The trial stopped before “Refund 5 on order 7”" in page["timeline"].text
    assert "Declined" not in page.text


def test_files_and_large_results_are_listed_apart_and_previews_are_not(engine, sam):
    turn = engine.submit("refund", order_id="1", amount="5")
    for role in ("file", "result", "preview"):
        Artifact.objects.create(turn=turn, role=role, name=f"a-{role}", size=1, content=b"x")
    page = visit(sam, turn_path(turn))
    listed = [[link.text for link in page[each].all("a")] for each in ("files", "artifacts")]
    assert listed == [["a-file"], ["a-result"]]
    assert "a-preview" not in page.text


def test_many_cards_take_as_many_queries_as_few(engine, trouble, complaint):
    def queries():
        turns = list(AgentTurn.objects.select_related("version__agent", "requester", "owner"))
        with CaptureQueriesContext(connection) as made:
            [[cell(card) for cell in card_csv.COLUMNS.values()] for card in cards_of(turns)]
        return len(made)

    few = queries()
    for _ in range(2):
        engine.approve(engine.run("complaint"))
        engine.run("complaint")
        trouble.question()
    assert queries() == few == 8


def test_a_card_downloads_as_one_row_with_no_formula_and_no_forged_step(engine, complaint, sam):
    link = next(each for each in visit(sam, turn_path(complaint))["card"].all("a"))
    [row] = rows_of(client_of(sam).get(link.get("href")))
    assert row["steps_done"].splitlines() == [
        "1. [Done | The agent's own announcement] Announce a plan",
        "2. [Done | From the tool read_mail | Untrusted source] Read mail",
    ]
    assert len(row["steps_open"].splitlines()) == 1
    assert row["announced_plan"].splitlines()[1] == "[Under way] Pay them"
    assert (row["with"], row["owner"], row["cost_usd"]) == ("rita", "sam", "0")

    turn = engine.submit("support", "=1+1")
    assert rows_of(Caller(sam).get(f"turns/{turn.pk}/card/csv"))[0]["message"] == "'=1+1"


def test_a_list_downloads_with_its_filters_and_only_what_one_may_see(engine, monkeypatch, sam, sue):
    monkeypatch.setattr(card_csv, "PAGE", 2)
    own = [engine.submit("refund", order_id="1", amount="5") for _ in range(3)]
    engine.submit("support", "Hello")
    theirs = engine.submit("refund", order_id="1", amount="5", by=sue)
    client, caller = client_of(sam), Caller(sam)

    for response in (client.get(CARDS, {"agent": "refund"}), caller.get("cards/csv?agent=refund")):
        assert [row["id"] for row in rows_of(response)] == [str(each.pk) for each in own[::-1]]

    assert client.get(CARDS, {"status": "odd"}).status_code == 400
    for query in ("status=odd", "limit=1"):
        assert problem(caller.get(f"cards/csv?{query}")) == (400, "invalid")
    assert client.get(f"{turn_path(theirs)}card.csv").status_code == 404
    for path in ("card", "card/csv"):
        assert caller.get(f"turns/{theirs.pk}/{path}").status_code == 404


def test_the_api_gives_the_same_card(complaint, sam):
    card = Caller(sam).get(f"turns/{complaint.pk}/card").json()
    sources = [
        (s["result_source"], s["source_name"], s["is_untrusted"]) for s in card["steps_done"]
    ]
    assert sources == [("plan", "", False), ("tool", "read_mail", True)]
    assert [(each["tick"], each["ordinal"]) for each in card["announced_plan"]] == [
        ("done", 2),
        ("under_way", 3),
        ("to_do", None),
    ]
    [decider] = card["must_decide"]
    assert (decider["part"], decider["person"], decider["ordinal"]) == ("reviewer", "rita", 3)
    assert (card["next_action"], card["cost"], card["outcome"]) == ("decide", "0", None)
