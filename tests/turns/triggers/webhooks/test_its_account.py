"""A turn that no person asked for."""

import pytest

from agentops.home.errors import HomeError
from agentops.sdk import Run, playbook
from agentops.testing import Reply, call, text
from approvals.models import User
from approvals.people.tokens import issue_token
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import turn_path, visit
from tests.turns.triggers.webhooks.sender import HELPDESK, deliver
from tools.base.errors import Forbidden
from turns.actions.assign import assign
from turns.actions.retry import retry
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
