from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import pytest

from tools.base.errors import Invalid
from tools.base.spellings.answers import read_yes_or_no
from tools.base.spellings.dates import date_readings, read_date, read_moment
from tools.base.spellings.numbers import NumberFormat, read_number, readings, using, written

pytestmark = pytest.mark.once


def code_of(read, text):
    with pytest.raises(Invalid) as refusal:
        read(text)
    return refusal.value.code


def test_a_number_with_one_reading_is_read_in_any_format():
    spellings = {
        "1234.5": [
            "1234.5",
            "1234,5",
            "1,234.50",
            "1.234,50",
            "1 234,5",
            "1\u202f234,5",
            "1'234.5",
        ],
        "-12.5": ["-12,5", "\u221212.5", "(12.50)", "12.50-"],
        "1234567": ["1,234,567", "1.234.567", "12,34,567", "1.234567e6"],
        "0.123": ["0,123", ".123"],
    }
    for value, texts in spellings.items():
        assert {read_number(text) for text in texts} == {Decimal(value)}


def test_what_is_no_number_is_refused():
    for text in ["", "-", ".", "1,23,4", "1.2.3", "12 34", "NaN", "$5", "5%", "-5-", "9" * 3000]:
        assert code_of(readings, text) == "not_a_number"


def test_a_thousand_is_never_assumed():
    assert readings("1,234") == {".": 1234, ",": Decimal("1.234")}
    assert code_of(read_number, "1,234") == "ambiguous"
    with using(NumberFormat.POINT_COMMA):
        assert read_number("1,234") == Decimal("1.234")
        assert code_of(read_number, "1.234") == "ambiguous"


def test_a_fraction_by_ones_own_mark_is_no_whole_number():
    whole = partial(read_number, is_whole=True)
    assert (whole("1,125"), code_of(whole, "1.125")) == (1125, "ambiguous")
    with using(NumberFormat.POINT_COMMA):
        assert (whole("1.125"), code_of(whole, "1,125")) == (1125, "ambiguous")


def test_what_is_written_in_a_format_is_read_back():
    for each in NumberFormat:
        with using(each):
            assert read_number(written(Decimal("-1234567.805"), 2)) == Decimal("-1234567.81")


def test_a_date_with_one_reading_is_read():
    texts = (
        "2026-04-23|2026/4/23|20260423|23.04.2026|23/4/26|4/23/2026|23-Apr-26|23rd of April 2026"
    )
    for text in [*texts.split("|"), "Thursday, April 23, 2026", "4/23/2026 12:00:00 AM"]:
        assert read_date(text) == date(2026, 4, 23)


def test_a_date_is_never_guessed():
    assert date_readings("03/04/2026") == {"dmy": date(2026, 4, 3), "mdy": date(2026, 3, 4)}
    assert code_of(read_date, "03/04/2026") == "ambiguous"
    for text in ["26-03-04", "30/02/2026", "2026-04-23 10:00", "46135", "3 Ju 2026"]:
        assert code_of(read_date, text) == "not_a_date"


def test_a_time_keeps_its_own_zone():
    for text in ["2026-04-23T15:30:00+02:00", "23 Apr 2026 1:30 pm", "2026-04-23 13:30Z"]:
        assert read_moment(text, UTC) == datetime(2026, 4, 23, 13, 30, tzinfo=UTC)


def test_yes_and_no_have_many_spellings():
    assert {read_yes_or_no(each) for each in ["Yes", " TRUE ", "x", "1", "WAHR"]} == {True}
    assert {read_yes_or_no(each) for each in ["no", "False", "0", "Nein"]} == {False}
    assert code_of(read_yes_or_no, "maybe") == "not_yes_or_no"


def test_a_power_or_a_footnote_is_not_read_as_one_more_digit():
    for text in ("10²", "250¹", "1,200.5³", "12₂", "5①", "1½"):
        assert code_of(read_number, text) == "not_a_number"
    assert code_of(read_date, "2030-01-1²") == "not_a_date"
    assert read_number("\uff11\uff10\uff0e\u0665") == Decimal("10.5")
