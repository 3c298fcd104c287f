from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel

from tests.agentops.console.pages import post, turn_path, visit

SEND = "Send the answer"


class Parcel(BaseModel):
    city: str
    speed: Literal["slow", "fast"]


def path(question):
    return f"/admin/questions/{question.pk}/"


def test_the_person_who_is_asked_finds_the_question_and_no_more_of_the_turn(trouble, sue):
    assert "No questions yet" in visit(sue, "/admin/questions/").text
    turn, _ = trouble.question(to="sue")
    home = visit(sue, "/admin/")
    assert "Questions 1" in home["navigation"].text
    assert len(home.follow("Questions").rows) == 1

    page = home.follow("How many boxes?")

    assert str(turn.pk) not in page.html
    page.press(SEND, answer="3")
    assert "All clear" in home.follow("Questions").text
    assert "Answered" in home.follow("Questions").follow("Closed").rows[0]


@pytest.mark.parametrize(
    ("type", "typed", "answer"),
    [
        (int, {"answer": "3"}, 3),
        (bool, {"answer": "false"}, False),
        (Decimal, {"answer": "0.10"}, "0.10"),
        (date, {"answer": "2030-01-31"}, "2030-01-31"),
        (int | None, {}, None),
        (
            Parcel,
            {"answer.city": "Oslo", "answer.speed": "fast"},
            {"city": "Oslo", "speed": "fast"},
        ),
    ],
)
def test_the_form_has_the_questions_type(engine, trouble, sam, type, typed, answer):
    turn, _ = trouble.question(type)
    visit(sam, turn_path(turn)).follow("Answer").press(SEND, typed)
    engine.work(turn)
    assert (turn.status, turn.items.get().result) == ("completed", answer)


@pytest.mark.parametrize(("type", "typed"), [(int, "many"), (int, ""), (date, "soon")])
def test_a_wrong_answer_is_kept_in_the_form(trouble, sam, type, typed):
    _, question = trouble.question(type)
    page = visit(sam, path(question)).press(SEND, answer=typed)
    assert (page.status, page.fields(SEND)["answer"]) == (400, typed)


def test_an_answer_that_the_playbook_refuses_shows_why_and_can_be_replaced(engine, trouble, sam):
    def is_even(number):
        if number % 2:
            raise ValueError("Boxes go in pairs.")
        return number

    turn, question = trouble.question(Annotated[int, AfterValidator(is_even)])
    visit(sam, path(question)).press(SEND, answer="3")
    engine.work()

    page = visit(sam, path(question))

    assert "Boxes go in pairs." in page["state"].text
    page.press(SEND, answer="4")
    engine.work(turn)
    assert turn.output_text == "4"


def test_an_answer_that_comes_too_late_says_so(trouble, clock, sam):
    _, question = trouble.question()
    opened = visit(sam, path(question))
    clock.advance(days=4)
    page = opened.press(SEND, answer="3")
    assert (page.status, page["state"].text) == (409, "Nobody answered in time.")


def test_only_the_person_who_is_asked_can_answer(trouble, sam, sue, rita, olga):
    turn, question = trouble.question(to="sue")
    assert "sue was asked: How many boxes?" in visit(sam, turn_path(turn))["wait"].text
    for user in (sam, olga):
        page = visit(user, "/admin/questions/").follow("For others").follow("How many")
        assert "answer" not in page
        assert post(user, path(question), {"answer": "3"}).status == 403
    assert visit(rita, path(question)).status == 404
    assert visit(rita, "/admin/questions/", {"show": "others"}).rows == []
