"""A value is read as it was meant, or else asked about or refused."""

from datetime import UTC, date

import pytest

from tests.support.batches import workbook
from tools.base.errors import Invalid
from tools.tables.reading import read_sheets
from tools.tables.sheets import pack, unpack
from turns.batches.choices import Choices, guess_columns
from turns.batches.fields import Field, Form, Kind
from turns.batches.questions import remarks
from turns.batches.tasks import sources_of
from turns.batches.values import ColumnReader

pytestmark = pytest.mark.once

ASKED, REFUSED = "asked", "refused"


def read(kind, cells, answer="", is_list=False):
    reader = ColumnReader(Field(("x",), "X", kind, is_list=is_list), cells, UTC, answer)

    def value(cell):
        try:
            return reader.read(cell)
        except Invalid as error:
            return ASKED if error.code == "ambiguous" and reader.doubt else REFUSED

    return [value(each) for each in cells]


def sheet_of(*rows, change=lambda sheet: None):
    [sheet] = unpack(pack(read_sheets(workbook(*rows, change=change))))
    return sheet


def formatted(*pairs):
    def change(sheet):
        for cell, (_, code) in zip(sheet[1], pairs, strict=True):
            cell.number_format = code

    return sheet_of([value for value, _ in pairs], change=change).rows[0].cells


def test_a_list_of_numbers_never_becomes_one_number():
    unclear = ["101,102", "1,2", "101 102", "101,102;103", *formatted((101102, "#,##0"))]
    for kind in (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL):
        assert read(kind, unclear, is_list=True) == [REFUSED] * 5
    clear = ["101; 102", "101\n102", "1,5;0,125", "1.234,567;"]
    values = [[101, 102], [101, 102], [1.5, 0.125], [1234.567]]
    assert read(Kind.NUMBER, clear, is_list=True) == values


def test_fractions_in_a_column_of_whole_numbers_prove_its_mark():
    assert read(Kind.INTEGER, ["2.5", "0.25", "1.125", "3.000"]) == [REFUSED] * 3 + [3]
    assert read(Kind.INTEGER, ["1.125", "7"]) == [ASKED, 7]
    assert read(Kind.INTEGER, ["1.125", "7"], ",") == [1125, 7]


def test_one_stray_cell_does_not_settle_many():
    cells = ["1.500", "2.000", "12.50"]
    assert read(Kind.NUMBER, cells) == [ASKED, ASKED, 12.5]
    assert read(Kind.NUMBER, cells, ",") == [1500, 2000, REFUSED]
    assert read(Kind.NUMBER, cells, ".") == [1.5, 2, 12.5]


def test_an_id_is_what_the_sheet_shows():
    cases = {
        (1310100, r"00000\-000"): "01310-100",
        (42, '"INV-"00000'): "INV-00042",
        (42, '"INV-"General'): "INV-42",
        ("42", '"INV-"@'): "INV-42",
        ("42", '0;0;0;" "@" "'): "42",
        (612345678, r"0#\ ##\ ##\ ##\ ##"): "06 12 34 56 78",
        (42, "[Blue]00000_)"): "00042",
        (1042, '#,##0\\ "€"'): "1042",
        (1042, "General"): "1042",
        (5551234, r"[<=9999999]###\-####;\(###\)\ ###\-####"): REFUSED,
        (4.5, '"INV-"000'): REFUSED,
    }
    assert read(Kind.TEXT, formatted(*cases)) == list(cases.values())
    assert read(Kind.INTEGER, formatted((5, '0" kg"'), (1500, "#,##0"))) == [5, 1500]


def test_an_id_that_lost_digits_is_refused():
    cells = ["1.23456789012346E+017", "1,23457E+17", "1.2345678901234568E17", "1.23E+09"]
    assert read(Kind.TEXT, cells) == read(Kind.INTEGER, cells) == [REFUSED] * 4
    assert read(Kind.TEXT, ["12E34", "1E17"]) == ["12E34", "1E17"]


def test_dates_that_a_spreadsheet_may_have_swapped_are_refused():
    typed = sheet_of([date(2026, 3, 4), date(2026, 4, 4)]).rows[0].cells
    assert read(Kind.DATE, [*typed, "23/04/2026"]) == [REFUSED, "2026-04-04", "2026-04-23"]
    assert read(Kind.DATE, [*typed, "23 Apr 2026"])[0] == "2026-03-04"


def test_a_column_that_may_hold_something_else_is_left_to_the_person():
    def guess(*headings, title="Amount", hidden=""):
        def hide(sheet):
            for letter in hidden:
                sheet.column_dimensions[letter].hidden = True

        form = Form([Field(("amount",), title, Kind.DECIMAL)], [], [])
        sheet = sheet_of(headings, [1] * len(headings), change=hide)
        choices = Choices.guessed(form, sheet, "UTC", None)
        table = choices.table_in([sheet])
        said = remarks([sheet], table, sources_of(form, table, table.rows, choices), "UTC")
        # The check for secrets rests on this wider match.
        assert guess_columns(form.fields, table.columns[:1])
        return choices.columns.get("amount") or " ".join(said)

    assert "Column A is hidden" in guess("amount", "Amount (corrected)", hidden="A")
    for heading in ["Amount (cents)", "Amount[k]", "Amount (%)", "Amount ¢"]:
        assert "Choose column A if" in guess(heading)
    assert guess("amount", "Amount", hidden="A") == "B"
    assert guess("Amount (EUR)", title="Amount in EUR") == "A"


def test_an_amount_is_read_apart_from_its_currency():
    spellings = {
        "1.234,50\u00a0€": ("€", "1234.50"),
        "-120,00 €": ("€", "-120.00"),
        "$1,234.50": ("$", "1234.50"),
        "-$12.50": ("$", "-12.50"),
        "($12.50)": ("$", "-12.50"),
        "$ (12.50)": ("$", "-12.50"),
        "R$ 12,50": ("R$", "12.50"),
        "CHF 1'234.50": ("CHF", "1234.50"),
        "12.50EUR": ("EUR", "12.50"),
        "kr. 1.234,50": ("kr.", "1234.50"),
        "12 500 Ft": ("Ft", "12500"),
        "Rs.1,23,456.50": ("Rs.", "123456.50"),
        "Fr. 1'234.50": ("Fr.", "1234.50"),
        "Rp 12,5": ("Rp", "12.5"),
        "S/ 12.50": ("S/", "12.50"),
        "12,50 lei": ("lei", "12.50"),
        "12,50 грн.": ("грн.", "12.50"),
        "1200円": ("円", "1200"),
    }
    for text, expected in spellings.items():
        reader = ColumnReader(Field(("x",), "X", Kind.DECIMAL), [text], UTC, currency_fits="yes")
        assert (reader.written_currency, reader.read(text)) == expected, text


def test_nothing_else_is_dropped_from_an_amount():
    scaled = [
        "5 k€",
        "5 T€",
        "5 TEUR",
        "$5k",
        "5 M$",
        "250K$",
        "5 MM$",
        "5 eFt",
        "5万円",
        "Rs. 5 lakh",
    ]
    for text in ["12€50", *scaled, "$5 €", "$5 CAD", "5%", "€", "$ -"]:
        reader = ColumnReader(Field(("x",), "X", Kind.DECIMAL), [text], UTC, currency_fits="yes")
        with pytest.raises(Invalid):
            reader.read(text)


def test_a_column_in_two_currencies_is_refused():
    assert read(Kind.DECIMAL, ["5 €", "$6", "7"]) == [REFUSED, REFUSED, "7"]
    euros = [(5, '#,##0.00\\ "€"'), (6, "[$€-407]0.00"), (7, "[$-407]0.00")]
    assert read(Kind.DECIMAL, formatted(*euros)) == ["5.00", "6.00", "7.00"]
    for code in ('"$"#,##0.00', '_("$"* #,##0.00_)', "0.00\\ [$USD]"):
        cells = formatted(*euros, (8, code))
        assert read(Kind.DECIMAL, cells) == [REFUSED, REFUSED, "7.00", REFUSED], code


def test_whatever_words_a_format_puts_beside_a_number_are_its_unit():
    codes = ['#,##0\\ "Ft"', '"Rs."\\ #,##0', '"Fr."\\ 0;"Fr."\\ \\-0', "0\\ \\N\\u", '0 "T€"']
    for code in codes:
        assert read(Kind.INTEGER, formatted((5, code), (6, code), (7, "0"))) == [5, 6, 7], code
        assert read(Kind.INTEGER, formatted((5, code), (6, '0 "€"'))) == [REFUSED] * 2, code
    scaled = formatted((5000, '"$"0,"K"'), (6000000, '"$"0.0,,"M"'), (7, '\\("$"0\\)'), (8, "0%"))
    assert read(Kind.INTEGER, scaled) == [5000, 6000000, 7, 8]


def test_the_answer_about_a_currency_also_holds_for_cells_that_are_formatted_in_it():
    field, cells = Field(("x",), "X", Kind.DECIMAL), ["5 €", *formatted((6, "[$€-407]0.00"))]
    assert ColumnReader(field, cells, UTC, currency_fits="yes").read(cells[1]) == "6.00"
    with pytest.raises(Invalid, match="currency that the field takes"):
        ColumnReader(field, cells, UTC, currency_fits="no").read(cells[1])
