"""Files, and numbers and dates as people write them, through the task form."""

from datetime import date, datetime
from decimal import Decimal
from typing import Literal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pydantic import BaseModel

from agentops.sdk import File, Run, playbook
from tests.agentops.console.pages import visit
from turns.models import AgentTurn

CLAIM, BOOK = "/admin/new/claim/", "/admin/new/book/"


class Stop(BaseModel):
    city: str


@playbook
def claim(
    run: Run,
    amount: Decimal,
    receipt: File,
    photos: list[File],
    tags: list[str],
    letter: File | None = None,
) -> str:
    return "Claimed"


@playbook
def book(
    run: Run,
    price: Decimal | None = None,
    seats: int | None = None,
    on: date | None = None,
    at: datetime | None = None,
    speed: Literal["standard", "express"] = "standard",
    insured: bool = True,
    stops: tuple[Stop, ...] = (),
) -> str:
    return "Booked"


@pytest.fixture(autouse=True)
def installed(engine):
    engine.install(claim, book)


def file(name, content=None):
    return SimpleUploadedFile(name, name.encode() if content is None else content)


def newest():
    return AgentTurn.objects.latest("created_at")


def files_of(turn):
    return {each.name: bytes(each.content) for each in turn.artifacts.all()}


def test_files_outlast_an_error_and_an_added_row_and_come_along_to_a_new_start(engine, sam):
    photos = [file("a.png"), file("b.png")]
    typed = {"amount": "x", "receipt.~upload": file("r.pdf"), "photos.~uploads": photos}
    page = visit(sam, CLAIM).press("Submit", typed)
    assert page.status == 400
    page = page.press("Add to tags", {"photos.0": None, "photos.~uploads": file("c.png")})
    page.press("Submit", amount="5")

    first = newest()
    assert [each["name"] for each in first.input["photos"]] == ["b.png", "c.png"]
    assert first.input["letter"] is None
    assert files_of(first) == {name: name.encode() for name in ("r.pdf", "b.png", "c.png")}

    engine.work()
    visit(sam, "/admin/mine/").follow("Start again").press("Submit")
    assert newest().session != first.session
    assert (newest().input, files_of(newest())) == (first.input, files_of(first))


def test_a_missing_empty_or_oversize_file_is_refused_at_its_field(settings, sam):
    settings.LIMITS = settings.LIMITS.model_copy(update={"upload_bytes": 10})
    page = visit(sam, CLAIM).press("Submit", amount="5")
    assert "Choose a file." in page["field-receipt-notes"].text

    photos = [file("big.png", b"x" * 11), file("a.png")]
    page = page.press("Submit", {"receipt.~upload": file("r.pdf", b""), "photos.~uploads": photos})
    assert "r.pdf: The file is empty." in page["field-receipt-notes"].text
    assert "big.png: The file is larger than 10 bytes" in page["field-photos-notes"].text
    assert not AgentTurn.objects.exists()

    page.press("Submit", {"receipt.~upload": file("r.pdf"), "letter.~upload": file("l.txt")})
    assert files_of(newest()).keys() == {"r.pdf", "a.png", "l.txt"}


def test_a_message_takes_attachments_and_they_come_along_to_a_new_start(engine, model, sam):
    typed = {"message": "See these", "attachments.~uploads": [file("a.txt"), file("b.txt")]}
    visit(sam, "/admin/new/support/").press("Submit", typed)
    assert [each["name"] for each in newest().input["attachments"]] == ["a.txt", "b.txt"]

    visit(sam, "/admin/mine/").follow("Start again").press("Submit", {"attachments.0": None})
    assert (newest().message, files_of(newest())) == ("See these", {"b.txt": b"b.txt"})


def test_numbers_and_dates_are_read_as_people_write_them(sam):
    visit(sam, BOOK).press("Submit", price="1.234,50", seats="1 234", on="31/01/2030")
    assert [newest().input[name] for name in ("price", "seats", "on")] == [
        "1234.50",
        1234,
        "2030-01-31",
    ]


def test_what_has_two_readings_is_asked_about_and_kept(sam):
    page = visit(sam, BOOK).press("Submit", price="1,234", on="03/04/2026", at="03/04/2026 9:30")

    assert "could mean 1234 or 1.234" in page["field-price-notes"].text
    for name in ("on", "at"):
        assert "could mean 4 Mar 2026 or 3 Apr 2026" in page[f"field-{name}-notes"].text
    assert (page["field-on"].get("value"), page["field-on"].get("type")) == ("03/04/2026", None)
    assert not AgentTurn.objects.exists()


def test_a_time_is_in_the_persons_zone(sam):
    sam.time_zone = "Asia/Kolkata"
    sam.save()
    form = visit(sam, BOOK)
    assert "Asia/Kolkata" in form["field-at-notes"].text

    form.press("Submit", at="31 Jan 2030 9:30 pm")

    assert newest().input["at"] == "2030-01-31T21:30:00+05:30"


def test_a_url_fills_the_form_in_whatever_its_letter_case(sam):
    query = {"SPEED": "Express", "Insured": "No", "Stops.0.CITY": "Oslo"}
    visit(sam, BOOK, query).press("Submit")

    given = newest().input
    assert [given["speed"], given["insured"], given["stops"]] == [
        "express",
        False,
        [{"city": "Oslo"}],
    ]
    assert "The link gave “warp”" in visit(sam, BOOK, {"speed": "warp"}).text
