from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

import pytest
from django.utils import timezone
from pydantic import BaseModel, Field, SecretStr

from agentops.sdk import File, Run, playbook
from tests.support.batches import REFUNDS, previewed, run_out, start, started, workbook
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from tools.base.limits import Limits
from turns.batches.drafts import LIFETIME, arrange_batch, drop_old_drafts
from turns.batches.lookups import find_batch
from turns.batches.preview import preview_of
from turns.batches.results import results_file
from turns.models.batch import Batch, BatchFile

pytestmark = pytest.mark.once


class Address(BaseModel):
    city: str
    post_code: str = ""


@playbook
def ship(
    run: Run,
    order_id: Annotated[str, Field(title="Order")],
    price: Decimal = Decimal(0),
    count: int = 1,
    due: date | None = None,
    at: datetime | None = None,
    speed: Literal["next_day", "slow"] = "slow",
    gift: bool = False,
    tags: tuple[str, ...] = (),
    to: Address | None = None,
    pin: SecretStr | None = None,
) -> str:
    return "Shipped"


@pytest.fixture
def read(engine, sam):
    engine.install(ship)
    return lambda content, **arrangement: previewed(sam, content, "ship", **arrangement)


def column(preview, name):
    return [task.input[name] if task.is_good else None for task in preview.tasks]


def errors(preview):
    return {task.row.number: " ".join(map(str, task.errors)) for task in preview.faulty}


def test_a_messy_file_gives_the_same_tasks_as_a_clean_one(read):
    clean = read(
        "order_id,price,count,due,speed,gift,tags,to.city,to.post_code\n"
        "007,1234.50,1000,2026-04-03,next_day,true,a;b,Malmö,0150\n8,2.125,2,2026-04-23,,,,,\n"
    )
    messy = read(
        "Orders in April\r\n\r\n"
        " ORDER ;Price:;Count*;Due;Speed;Gift?;Tags;City;To / Post Code\r\n"
        '="007";1.234,50;1 000;03/04/2026; Next Day ;Ja;"a; b";Malmö;0150\r\n;;;\r\n'
        "8;2,125;2,0;23/04/2026\r\nTotal;1.236,625\r\n".encode("cp1252")
    )

    def formats(sheet):
        sheet["A2"].number_format, sheet["B2"].number_format = "000", "0.00"

    header = ["Order", "Price", "Count", "Due", "Speed", "Gift", "Tags", "City", "Post code"]
    first = [7, 1234.5, 1000, date(2026, 4, 3), "NEXT_DAY", True, "a|b", "Malmö", "0150"]
    book = read(workbook(header, first, [8.0, 2.125, 2, "23 Apr 2026"], change=formats))

    assert clean.tasks[0].input == {
        "order_id": "007",
        "price": "1234.50",
        "count": 1000,
        "due": "2026-04-03",
        "at": None,
        "speed": "next_day",
        "gift": True,
        "tags": ["a", "b"],
        "to": {"city": "Malmö", "post_code": "0150"},
    }
    for other in (messy, book):
        assert other.obstacles == []
        assert [each.input for each in other.tasks] == [each.input for each in clean.tasks]


def test_an_ambiguous_column_is_asked_about_and_nothing_starts_meanwhile(read, sam):
    preview = read('order,price,due\n1,"1,234",03/04/2026\n2,5,2026-01-01\n')
    assert [each.key for each in preview.questions] == ["B.decimal_mark", "C.date_order"]
    with pytest.raises(Conflict, match="Answer each question"):
        start(preview, errors="skip")

    for mark, order, price, due in [
        (".", "dmy", "1234", "2026-04-03"),
        (",", "mdy", "1.234", "2026-03-04"),
    ]:
        answers = {"B.decimal_mark": mark, "C.date_order": order}
        answered = preview_of(arrange_batch(preview.batch.pk, actor=sam, answers=answers))
        assert (column(answered, "price")[0], column(answered, "due")[0]) == (price, due)


def test_a_column_that_mixes_conventions_gets_errors(read):
    preview = read("order;price\n1;1.5\n2;2.5\n3;3,5\n4;1,234\n5;7\n")
    assert column(preview, "price") == ["1.5", "2.5", None, None, "7"]
    assert "mixes decimal" in errors(preview)[4]
    assert column(read("order,due\n1,23/04/2026\n2,04/23/2026\n"), "due") == [None, None]


def test_errors_name_the_row_and_the_cause(read):
    rows = [["1.23E+15"], [1234567890123456], ["#REF!"], ["=1+1"], [None, 5], ["1", "x"]]
    found = errors(read(workbook([], ["order", "price", "post code"], *rows, ["1", 5, "0150"])))
    causes = ["dropped digits"] * 2 + ["error", "no stored value", "is empty", "number", "to.city"]
    assert list(found) == [3, 4, 5, 6, 7, 8, 9]
    for cause, said in zip(causes, found.values(), strict=True):
        assert cause in said


def test_an_exponent_is_a_number_and_a_count_of_days_is_no_date(read):
    preview = read("order,price,due\n1,1.2345E+03,\n2,1,46115\n")
    assert column(preview, "price") == ["1234.5", None]
    assert "date shown as a number" in errors(preview)[3]


def test_hidden_rows_are_asked_about_and_the_sheet_can_be_changed(read, sam):
    def change(sheet):
        sheet.row_dimensions[3].hidden = True
        other = sheet.parent.create_sheet("Old", 0)
        other.sheet_state = "hidden"
        other.append(["order", "count"])
        other.append(["9", 9])

    preview = read(workbook(["order"], ["1"], ["2"], change=change))
    assert preview.obstacles
    for change, orders in [
        ({"answers": {"hidden_rows": "skip"}}, ["1"]),
        ({"answers": {"hidden_rows": "include"}}, ["1", "2"]),
        ({"sheet": "Old"}, ["9"]),
        ({"header_row": 0, "columns": {"order_id": "A"}}, ["order", "9"]),
    ]:
        changed = preview_of(arrange_batch(preview.batch.pk, actor=sam, **change))
        assert (column(changed, "order_id"), changed.obstacles) == (orders, [])


def test_a_field_takes_another_column_or_a_fixed_value(read):
    content = "Ref,price,Price\nA1,1,2\n"
    assert read(content).choices.columns == {}
    preview = read(content, columns={"order_id": "A", "price": "C"}, fixed={"gift": "Yes"})
    assert [column(preview, each) for each in ("order_id", "price", "gift")] == [
        ["A1"],
        ["2"],
        [True],
    ]
    for wrong in [
        {"fixed": {"price": "1,234"}},
        {"fixed": {"pin": "1"}},
        {"columns": {"due": "Z"}},
    ]:
        with pytest.raises(Invalid):
            read(content, **wrong)


def test_a_time_is_read_in_the_uploaders_zone(read):
    with timezone.override("Europe/Oslo"):
        batch = read("order,at\n1,2026-04-03 09:30\n").batch
    assert column(preview_of(batch), "at") == ["2026-04-03T09:30:00+02:00"]


def test_secrets_and_files_cannot_come_from_a_table(read, engine, sam):
    with pytest.raises(Invalid, match="holds secrets"):
        read("order,PIN\n1,hunter2\n")
    assert not BatchFile.objects.exists()

    @playbook
    def scan(run: Run, name: str, pages: list[File]) -> None: ...

    engine.install(scan)
    with pytest.raises(Invalid, match=r"needs a secret or a file \(Pages\)"):
        previewed(sam, "name\nx\n", "scan")


def test_a_model_driven_agent_takes_a_message(engine, sam):
    [task] = previewed(sam, "Message\nRefund order 7, please\n", "support").tasks
    assert (task.message, task.input) == ("Refund order 7, please", {})


def test_errors_and_duplicates_each_need_a_decision(engine, sam):
    preview = previewed(sam, "order,amount\n1,5\n2,-5\n1,5.00\n")
    with pytest.raises(Invalid) as refusal:
        start(preview)
    assert [each.place for each in refusal.value.fields] == ["errors", "duplicates"]
    batch = start(preview, errors="skip", duplicates="skip")
    assert run_out(engine, batch) == ["awaiting_approval", "invalid", "skipped"]


def test_only_what_was_previewed_starts(read, engine, sam):
    preview = read("order\n1\n")
    changed = preview_of(arrange_batch(preview.batch.pk, actor=sam, fixed={"count": "9"}))
    with pytest.raises(Conflict, match="preview changed"):
        start(preview)

    @playbook
    def ship(run: Run, order_id: str, count: int = 1) -> None: ...

    engine.install(ship)
    with pytest.raises(Conflict, match="preview changed"):
        start(changed)
    latest = preview_of(changed.batch)
    assert start(latest) == start(latest)
    run_out(engine, latest.batch)
    assert [turn.input for turn in sam.turns.all()] == [{"order_id": "1", "count": 9}]


def test_the_same_rows_saved_another_way_warn_and_can_be_skipped(engine, sam, sue):
    first = started(sam)
    assert previewed(sam).same_file == first
    theirs = previewed(sue)
    assert (theirs.same_file, theirs.repeats) == (None, [])

    again = previewed(sam, "Amount;Order\n10,5;1\n40;4\n")
    assert (again.same_file, again.earlier) == (None, [first])
    with pytest.raises(Invalid, match="already ran"):
        start(again)
    assert run_out(engine, start(again, repeats="skip")) == ["skipped", "awaiting_approval"]


def test_two_drafts_of_one_file_do_not_both_start_unwarned(engine, sam):
    one, other = previewed(sam), previewed(sam)
    start(one)
    with pytest.raises(Conflict, match="preview changed"):
        start(other)


def test_results_hold_no_formula_and_can_be_uploaded_again(engine, sam):
    content = "order,amount,note\n=1+1,5,@x\nmissing,6,\n3,1,234.50,\n"
    batch = started(sam, content, errors="skip")
    run_out(engine, batch)
    results = b"".join(results_file(batch))
    lines = results.decode("utf-8-sig").splitlines()
    assert lines[1].startswith('''"'=1+1","5","'@x","awaiting_approval"''')
    assert '"failed","not_done"' in lines[2]
    assert "no such order" in lines[2]

    again = previewed(sam, results)
    assert [(x.is_good, x.ran_in) for x in again.tasks] == [
        (True, batch),
        (True, None),
        (False, None),
    ]
    second = start(again, errors="skip", repeats="skip")
    assert next(results_file(second)) == next(results_file(batch))


def test_limits_roles_and_drafts(engine, sam, rita, olga, settings, clock):
    with pytest.raises(Forbidden):
        previewed(rita)
    draft, kept = previewed(sam).batch, started(sam)
    with pytest.raises(NotFound):
        find_batch(draft.pk, olga)
    clock.advance(seconds=LIFETIME.total_seconds() + 1)
    drop_old_drafts(None)
    assert list(Batch.objects.all()) == [kept]

    settings.LIMITS = Limits(batch_rows=3, upload_bytes=100)
    assert len(previewed(sam, REFUNDS + "Total,60.50\n").tasks) == 3
    for content, limit in [(REFUNDS + "4,1\n", "batch_rows"), (REFUNDS * 9, "upload_bytes")]:
        with pytest.raises(Invalid, match=limit):
            previewed(sam, content)


def test_amounts_with_a_currency_wait_until_the_person_says_that_it_fits(read):
    content = "order_id;price\n1;1.234,50 €\n2;7\n"
    asked = read(content)
    [question] = asked.questions
    assert question.text == "Column B is in €. Does Price take that currency?"
    assert (column(asked, "price"), errors(asked)) == ([None, "7"], {})
    assert asked.obstacles == ["Answer each question about the file first."]

    fits, differs = (read(content, answers={"B.price.currency": each}) for each in ("yes", "no"))
    assert column(fits, "price") == ["1234.50", "7"]
    assert "currency that the field takes" in errors(differs)[2]
    with pytest.raises(Invalid):
        read("order_id\n1\n", fixed={"price": "5 €"})


def test_a_yes_about_a_currency_holds_only_for_the_field_that_was_asked_about(read, sam):
    asked = read("order_id;price\n1;5 €\n")
    rearrange = partial(arrange_batch, asked.batch.pk, actor=sam)
    assert preview_of(rearrange(answers={asked.questions[0].key: "yes"})).obstacles == []

    moved = preview_of(rearrange(columns={"price": "", "count": "B"}))
    assert [(each.text, each.answer) for each in moved.questions] == [
        ("Column B is in €. Does Count take that currency?", "")
    ]
    assert moved.good == []
    shared = preview_of(rearrange(columns={"price": "B"}))
    assert [each.answer for each in shared.questions] == ["yes", ""]
    for key in ("B.currency", "B.nothing.currency", "B.price.decimal_mark"):
        with pytest.raises(Invalid):
            rearrange(answers={key: "." if "mark" in key else "yes"})
