import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agentops.demo import database, helpdesk, shop
from agentops.home.loading import load_home
from agentops.testing import Point, call
from tools.declaration.registry import loaded_tools
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.reject import reject

TICKETS = "/admin/demo/tickets/"


def effects():
    return len(helpdesk.notes()), len(helpdesk.messages())


def sql(statement):
    with database.connection() as connection:
        connection.execute(statement)


def awaiting_the_reply(engine):
    turn = engine.run("triage", ticket_id="501")
    engine.approve(turn)
    return turn


def test_the_playbook_writes_only_what_was_approved_and_needs_no_key(engine):
    turn = engine.run("triage", ticket_id="501")
    assert engine.request(turn).summary == "Add a high-priority CRM note to ticket 501"
    assert effects() == (0, 0)

    engine.approve(turn)
    request = engine.request(turn)
    assert (request.facts["recipient"], effects()) == ("mei@example.com", (1, 0))

    engine.approve(turn)
    assert turn.output_text == "Updated the CRM and sent the reply to mei@example.com."
    assert [each["body"] for each in helpdesk.messages()] == [request.arguments["body"]]
    assert engine.run("triage", ticket_id="501").output_text == "Ticket 501 is already answered."


@pytest.mark.parametrize(
    ("ticket_id", "topic"), [("501", "delivery"), ("502", "damage"), ("503", "billing")]
)
def test_the_draft_follows_the_ticket(engine, ticket_id, topic):
    assert topic in engine.request(engine.run("triage", ticket_id=ticket_id)).arguments["note"]


def test_an_unknown_ticket_fails_before_anyone_is_asked(engine):
    turn = engine.run("triage", ticket_id="9")
    assert (turn.status, turn.links.count()) == ("failed", 0)
    assert "There is no ticket 9." in turn.error


@pytest.mark.parametrize(
    ("approvals", "answer"),
    [(0, "Nothing was changed or sent: No."), (1, "Updated the CRM, but sent no reply: No.")],
)
def test_a_rejection_says_how_far_the_triage_got(engine, rita, approvals, answer):
    turn = awaiting_the_reply(engine) if approvals else engine.run("triage", ticket_id="501")
    request = engine.request(turn)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="No.")
    engine.work(turn)
    assert (turn.output_text, effects()) == (answer, (approvals, 0))


def test_the_customer_gets_the_reviewers_wording(engine, rita, ravi):
    turn = awaiting_the_reply(engine)
    request, arguments = engine.request(turn), {"ticket_id": "501", "body": "It comes on Friday."}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    engine.work(turn)
    engine.approve(turn, by=ravi)
    assert [each["body"] for each in helpdesk.messages()] == ["It comes on Friday."]


def test_a_second_reply_to_one_ticket_needs_a_reviewer_who_knows_of_the_first(engine):
    first, second = awaiting_the_reply(engine), awaiting_the_reply(engine)
    engine.approve(first)
    engine.approve(second)
    assert (engine.request(second).facts["earlier_replies"], len(helpdesk.messages())) == (1, 1)


def test_an_address_that_changes_after_the_last_check_gets_no_message(engine):
    turn = awaiting_the_reply(engine)
    facts = engine.request(turn).facts

    @loaded_tools["send_message"].facts
    def read_and_then_change() -> dict:
        sql("UPDATE accounts SET email = 'other@example.com'")
        return facts

    engine.approve(turn)
    assert (turn.status, helpdesk.messages()) == ("failed", [])
    assert "is not this customer's address" in turn.error


def test_a_crash_after_each_write_repeats_neither(engine, rita):
    turn = engine.run("triage", ticket_id="501")
    for _ in range(2):
        request = engine.request(turn)
        approve(request.pk, reviewer=rita, seen_hash=request.action_hash)
        engine.crash(Point.WRITE_RETURNED)
        engine.work(turn)
    assert (turn.outcome, effects()) == ("done", (1, 1))


def test_a_changed_answer_from_the_outbox_is_reported_with_the_message_sent(engine):
    turn = awaiting_the_reply(engine)
    sql("ALTER TABLE outbox RENAME COLUMN number TO id")
    engine.approve(turn)
    assert "sent the reply. The result does not have the type" in turn.output_text
    assert effects() == (1, 1)


def test_with_a_key_the_support_agent_triages_a_ticket(engine, model):
    model.script(
        call("read_ticket", {"ticket_id": "502"}),
        call("check_account", {"account_id": "A-13"}),
        call("update_crm", {"ticket_id": "502", "priority": "normal", "note": "It leaks."}),
        call("send_message", {"ticket_id": "502", "body": "Please send a photo."}),
        "Answered.",
    )
    turn = engine.run("support", "Triage ticket 502.")
    engine.approve(turn)
    engine.approve(turn)
    assert (turn.outcome, effects()) == ("done", (1, 1))


def test_the_helpdesk_page_shows_the_effects_as_text(engine, client, sam):
    client.force_login(sam)
    assert TICKETS in client.get("/admin/").text
    assert "?ticket_id=501" in client.get(TICKETS).text
    sql("UPDATE accounts SET name = '<i>Mei</i>' WHERE id = 'A-12'")

    turn = awaiting_the_reply(engine)
    page = client.get(TICKETS).text
    assert ["A delivery question" in page, "A request waits" in page] == [True, True]
    assert "Nothing has been sent" in page

    engine.approve(turn)
    page = client.get(TICKETS).text
    assert "Dear &lt;i&gt;Mei" in page
    assert ["<i>Mei" in page, "?ticket_id=501" in page] == [False, False]


def test_a_demo_from_before_triage_keeps_its_data_and_says_how_to_get_it(
    engine, home, client, sam, settings
):
    with closing(sqlite3.connect(settings.VAR / database.FILE)) as old:
        old.executescript(Path(shop.__file__).with_suffix(".sql").read_text())
        old.executescript("DELETE FROM orders WHERE id != '1042'")
    (home / "toolkits/triage.py").unlink()
    (home / "agents/support.md").write_text("---\ntools: [get_order]\n---\nYou help.")
    load_home()
    client.force_login(sam)

    page = client.get(TICKETS).text

    assert ["Where is my casserole?" in page, "toolkits/triage.py" in page] == [True, True]
    assert "?ticket_id=" not in page
    assert [each.id for each in shop.orders()] == ["1042"]
