import pytest
from pydantic import BaseModel, Field

from agentops.live.feeds import TurnFeed
from agentops.sdk import Run, SecretStr, playbook, tool
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import request_path, turn_path, visit
from tools.base.secrets import MASK
from turns.models import AgentTurn, Question

SECRET = " hunter2 ⟨U+200B⟩ "


class Login(BaseModel):
    user: str
    password: SecretStr = Field(min_length=10)


@pytest.fixture
def got(engine):
    """The passwords that reached the tool, which repeats them wherever it can."""
    got = []

    @tool(summary="Set {logins}")
    def set_logins(logins: list[Login], note: str = "") -> str:
        got.extend(each.password.get_secret_value() for each in logins)
        return f"Set to {got[0]}"

    @set_logins.facts
    def echo(logins: list[Login]) -> dict:
        return {"new": logins[0].password.get_secret_value()}

    @playbook
    def reset(run: Run, password: SecretStr, count: int = 1) -> str:
        logins = [{"user": "al", "password": "hunter2 first"}, {"user": "k", "password": password}]
        return run.call(set_logins, logins=logins[-count:])

    engine.install(set_logins, reset)
    return got


def is_discreet(page):
    return "hunter2" not in page.html and "sealed:" not in page.html


def test_a_secret_arrives_as_typed_and_is_shown_nowhere(engine, got, sam, root):
    form = visit(sam, "/admin/new/reset/", {"password": "hunter3"})
    field = form["field-password"]
    assert (field.get("type"), field.get("value")) == ("password", None)
    faulty = form.press("Submit", password=SECRET, count="many")
    assert (is_discreet(faulty), "Type it again" in faulty.text) == (True, True)
    form.press("Submit", password=SECRET)
    engine.work(turn := AgentTurn.objects.get())
    asked = engine.request(turn)
    pages = [visit(root, path) for path in ("/admin/inbox/", request_path(asked, "edit"))]
    engine.approve(turn)
    assert got == [SECRET]

    paths = [turn_path(turn), request_path(asked), "/admin/turns/", "/admin/"]
    pages += [visit(root, path) for path in paths]
    pages += [visit(sam, "/admin/mine/"), visit(sam, turn_path(turn)).follow("Start again")]
    assert [(each.status, is_discreet(each)) for each in pages] == [(200, True)] * 8
    assert (pages[2]["output"].text, "false-secrets" in pages[3]) == (f"Set to {MASK}", False)
    assert "Fill this in" in pages[-1].press("Submit").text
    routes = ["turns", f"turns/{turn.pk}", f"turns/{turn.pk}/events", f"approvals/{asked.pk}"]
    answers = [Caller(root).get(route) for route in routes]
    assert [(each.status_code, b"hunter2" in each.content) for each in answers] == [
        (200, False)
    ] * 4
    messages = TurnFeed(turn.pk, with_drafts=True).read(root).messages
    assert (len(messages), "hunter2" in str(messages)) == (turn.last_seq, False)


@pytest.mark.parametrize("typed", ["", "hunter2 other"])
def test_an_edit_keeps_a_blank_secret_even_when_its_row_moves(engine, got, rita, ravi, typed):
    turn = engine.run("reset", password=SECRET, count=2)
    form = visit(rita, request_path(engine.request(turn), "edit")).press("Remove Login 1")
    assert is_discreet(form)
    assert is_discreet(form.press("Save", {"logins.0.password": typed}))
    engine.approve(turn, by=ravi)
    assert got == [typed or SECRET]


def test_a_refused_secret_answer_is_not_quoted(engine, sam):
    def login(run: Run) -> None:
        run.ask("Your login?", Login)

    engine.play(login)
    key, typed = Question.objects.get().pk, {"answer.user": "k", "answer.password": "hunter2"}
    page = visit(sam, f"/admin/questions/{key}/").press("Send", typed)
    body = {"answer": {"user": "k", "password": "hunter2"}}
    answer = Caller(sam).post(f"questions/{key}/answer", body)
    assert (page.status, is_discreet(page)) == (400, True)
    assert (answer.status_code, b"hunter2" in answer.content) == (400, False)


def test_text_that_only_looks_sealed_is_not_hidden_from_the_reviewer(propose, rita):
    @tool
    def publish(text: str) -> None: ...

    smuggled = "sealed:" + "Data" * 16
    page = visit(rita, request_path(propose(publish, text=smuggled)))
    assert smuggled in page["false-secrets"].text
