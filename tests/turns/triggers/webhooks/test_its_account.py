"""A turn that no person asked for."""

from io import StringIO

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command

from agentops.home.errors import HomeError
from agentops.management.commands import up
from agentops.sdk import Run, playbook
from agentops.terminal import requester
from agentops.testing import Reply, call, text
from approvals.models import User
from approvals.people.programs import program_account
from approvals.people.tokens import issue_token
from tests.agentops.api.caller import Caller, faulty_fields
from tests.agentops.console.pages import turn_path, visit
from tests.turns.triggers.webhooks.sender import HELPDESK, REFUND, deliver
from tools.base.errors import Forbidden, Invalid
from turns.actions.assign import assign
from turns.actions.retry import retry
from turns.engine.waits import find_assignee
from turns.models import Agent, AgentTurn, Question


@playbook
def refund(run: Run, order_id: str, amount: str) -> str:
    return run.ask("Sure?")


def started(engine):
    turn = AgentTurn.objects.get(pk=deliver().json()["turn"])
    engine.work(turn)
    return turn


def test_its_questions_go_to_the_turns_owner(configure, engine, olga, sue):
    configure(HELPDESK)
    engine.install(refund)
    turn = started(engine)
    assert (turn.status, Question.objects.count()) == ("failed", 0)
    assert "no person owns it" in turn.error
    assign(turn.pk, actor=olga, owner="sue")
    retry(turn.pk, actor=olga, reason="It has an owner now")
    engine.work(turn)
    assert Question.objects.get().assignee == sue


def test_a_model_is_told_that_nobody_can_answer(configure, engine, model):
    engine.publish_agent("desk", tools=["ask"])
    Agent.objects.filter(name="desk").update(source="")
    configure(HELPDESK.replace("refund", "desk"))
    model.script(Reply([call("ask", {"question": "Sure?"})]), Reply([text("Nobody knows.")]))
    turn = started(engine)
    assert turn.status == "completed"
    assert "no person owns it" in turn.items.get(tool="ask").error


def test_no_page_of_its_turn_credits_the_requester_with_the_payload(configure, engine, olga, rita):
    configure(HELPDESK + 'requester = "sam"')
    turn = started(engine)
    assert "What the webhook helpdesk sent" in visit(olga, turn_path(turn))["task"].text
    talk = visit(engine.requester, f"/admin/conversations/{turn.session_id}/")
    assert talk[f"by-{turn.pk}"].text.startswith("The webhook helpdesk")
    request = Caller(rita).get(f"approvals/{engine.request(turn).pk}").json()
    assert [each["webhook"] for each in request["provenance"]["traces"]] == ["helpdesk"]


def test_loading_checks_its_agent_and_makes_an_account_that_gets_no_token(configure, ada):
    with pytest.raises(HomeError, match="no agent named 'refnd'"):
        configure(HELPDESK.replace("refund", "refnd"))
    configure(HELPDESK)
    with pytest.raises(Forbidden):
        issue_token(User.objects.get(username="webhook:helpdesk"), name="test", actor=ada)


@pytest.fixture
def account(configure):
    configure(HELPDESK)
    return User.objects.get(username="webhook:helpdesk")


def test_a_password_from_the_command_line_opens_nothing(account, client, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt="": "correct horse battery")
    call_command("changepassword", account.username, stdout=StringIO())
    form = {"username": account.username, "password": "correct horse battery"}
    assert client.post("/admin/login/", form).status_code == 200
    account.refresh_from_db()
    client.force_login(account)
    assert client.get("/admin/").status_code == 302


def test_nobody_else_asks_in_its_name(account, sam, rita):
    body = {"input": REFUND, "on_behalf_of": account.username}
    api = Caller(sam, scopes=["submit", "on_behalf_of"])
    assert faulty_fields(api.post("agents/refund/s", body)) == ["on_behalf_of"]
    with pytest.raises(Invalid):
        requester.named(account.username)
    with pytest.raises(Invalid, match="Staff include") as refusal:
        requester.anonymous()
    assert account.username not in str(refusal.value)


def test_it_is_given_no_turn_to_own_and_no_question(account, engine, olga):
    turn = engine.submit("refund", **REFUND)
    with pytest.raises(Invalid):
        assign(turn.pk, actor=olga, owner=account.username)
    with pytest.raises(Invalid):
        find_assignee(turn, account.username)


def test_a_first_start_with_a_trigger_still_says_that_nobody_can_log_in(db):
    program_account("webhook", "helpdesk", team=None)
    assert "Nobody can log in yet" in up._advice("127.0.0.1")


def test_it_leaves_a_team_that_its_agent_has_left(db):
    program_account("webhook", "helpdesk", team=Group.objects.create(name="finance"))
    assert not program_account("webhook", "helpdesk", team=None).groups.exists()
