from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field

from agentops.sdk import tool
from tests.agentops.console.pages import request_path, visit


class Card(BaseModel):
    kind: Literal["card"]
    last_digits: str = Field(max_length=4)


class Bank(BaseModel):
    kind: Literal["bank"]
    iban: str = Field(alias="account.number", max_length=8)


class Folder(BaseModel):
    name: str
    folders: list["Folder"]


class Level(Enum):
    LOW = 1
    HIGH = 2


def nested(depth):
    return [nested(depth - 1)] if depth else "core"


def test_an_edit_makes_a_new_request_for_someone_else(engine, outside, asked, rita, ravi):
    form = visit(rita, request_path(asked)).follow("Edit the arguments")
    assert "You cannot approve your own edit. Who can: ravi." in form.text

    page = form.press("Save", amount="40.00")

    assert "rita edited the arguments" in page["changes"].text
    assert "Amount 240.00 40.00" in page["changes"].text
    assert "disabled" in page.button("Approve").attributes
    visit(ravi, page.path).press("Approve: refund 40.00")
    engine.work()
    assert outside.refunds == [("1042", "40.00")]


@pytest.mark.parametrize(("amount", "words"), [("x", "Enter a number"), ("240.00", "already has")])
def test_a_wrong_or_empty_edit_leaves_the_request_pending(
    engine, refund, asked, rita, amount, words
):
    page = visit(rita, request_path(asked, "edit")).press("Save", amount=amount)
    assert page.status == 400
    assert words in page.text
    assert engine.request(refund) == asked


def test_an_edit_that_comes_too_late_keeps_what_was_typed(engine, refund, asked, ravi):
    form = visit(ravi, request_path(asked, "edit"))
    engine.approve(refund)
    page = form.press("Save", amount="40")
    assert page.status == 409
    assert "Approved by rita" in page["closure"].text
    assert page["field-amount"].get("value") == "40"


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (str, ""),
        (str, "  padded "),
        (str, "\nlines\r\nand\ra\ttab\x00\n"),
        (str, "hidden \u200b, typed ⟨U+200B⟩ and ⟨U+27E8⟩"),
        (str | None, ""),
        (str | None, None),
        (int, 2**53 + 1),
        (int, 0),
        (float, 1e-07),
        (Decimal, "0.10"),
        (float | str, 1.5),
        (float | str, "word"),
        (int | str, "5"),
        (bool | None, False),
        (bool | None, None),
        (Level, 2),
        (Literal["a", "b", "c", "d", "e", ""], ""),
        (datetime, datetime(2030, 1, 31, 9, 30, tzinfo=UTC)),
        (list[str] | None, []),
        (list[str] | None, None),
        (list[str | None], ["", None, "a"]),
        (list[int], list(range(12))),
        (list[list[int]], [[], [1]]),
        (tuple[int, str], [1, "a"]),
        (dict[str, int], {"": 1, "a.b": 2, "~": 3}),
        (Card | Bank, {"kind": "bank", "account.number": "NO1"}),
        (Card | None, None),
        (Folder, {"name": "a", "folders": [{"name": "b", "folders": []}]}),
        (dict, {"a": [1, 1.0, "1", True, None, {}, [], ""], "b": {"c": {"d": 0}}}),
        (Any, nested(60)),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_an_edit_leaves_untouched_arguments_exactly_as_they_were(propose, rita, annotation, value):
    @tool
    def store(note: str, value: annotation) -> None: ...

    asked = propose(store, note="before", value=value)

    page = visit(rita, request_path(asked, "edit")).press("Save", note="after")

    assert page.status == 200, page.text
    assert asked.replaced_by.arguments_text == asked.arguments_text.replace("before", "after")


def test_a_fault_in_a_union_is_shown_only_for_the_chosen_variant(propose, rita):
    @tool
    def pay(by: Card | Bank) -> None: ...

    asked = propose(pay, by={"kind": "bank", "account.number": "NO1"})
    form = visit(rita, request_path(asked, "edit")).press("Card")

    page = form.press("Save", {"by.~value.last_digits": "12345"})

    assert "at most 4" in page["field-by.~value.last_digits-notes"].text
    assert page["field-by-notes"].text == page["field-by.~value.kind-notes"].text == ""


def test_an_untouched_number_is_not_read_again_as_a_persons_typing(engine, propose, rita):
    @tool
    def book(codes: list[float | str], amount: Decimal, note: str) -> None: ...

    rita.number_format = ".,"
    rita.save()
    asked = propose(book, codes=["1042-", "12E3", "12,50", 1.125], amount="1.250", note="Old")

    visit(rita, request_path(asked, "edit")).press("Save", note="New")

    assert engine.request(asked.link.turn).arguments == asked.arguments | {"note": "New"}
