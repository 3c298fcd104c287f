"""What only the person can settle about their file, and remarks on how it was read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from tools.base.spellings.dates import DAY_FIRST, MONTH_FIRST
from tools.base.spellings.numbers import COMMA, POINT
from tools.base.text import shorten
from tools.tables.layout import Table
from tools.tables.sheets import Sheet, Trait
from turns.batches.choices import Choices, guess_columns
from turns.batches.fields import Kind
from turns.batches.tasks import Source, currency_key, question_key
from turns.batches.values import NO, YES

SKIP, INCLUDE = "skip", "include"
ANSWERS = {
    "decimal_mark": (POINT, COMMA),
    "date_order": (DAY_FIRST, MONTH_FIRST),
    "currency": (YES, NO),
    "hidden_rows": (SKIP, INCLUDE),
    "totals": (SKIP, INCLUDE),
}
"""By the last part of a question's key."""


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: dict[str, str]
    answer: str


def about_values(sources: Sequence[Source], choices: Choices) -> list[Question]:
    labels = {
        POINT: _("%(meaning)s: decimals follow a point"),
        COMMA: _("%(meaning)s: decimals follow a comma"),
        DAY_FIRST: _("%(meaning)s: the day comes first"),
        MONTH_FIRST: _("%(meaning)s: the month comes first"),
    }
    asked = {}
    for each in sources:
        if each.column and (doubt := each.reader.doubt):
            key = question_key(each.field, each.column)
            words = {"value": doubt.text, "letter": each.column.letter, "field": each.field.title}
            text = _("What does %(value)s mean in column %(letter)s (%(field)s)?") % words
            options = {name: labels[name] % {"meaning": x} for name, x in doubt.meanings.items()}
            asked[key] = Question(key, text, options, choices.answers.get(key, ""))
        if each.column and (currency := each.reader.written_currency):
            key = currency_key(each.field, each.column)
            words = {"currency": currency, "letter": each.column.letter, "field": each.field.title}
            text = _("Column %(letter)s is in %(currency)s. Does %(field)s take that currency?")
            options = {YES: _("Yes, use the numbers as they are"), NO: _("No, they are errors")}
            asked[key] = Question(key, text % words, options, choices.answers.get(key, ""))
    return list(asked.values())


def about_hidden(numbers: Sequence[int], choices: Choices) -> Question:
    text = ngettext(
        "Row %(rows)s is hidden or filtered out in the sheet. Is it a task?",
        "Rows %(rows)s are hidden or filtered out in the sheet. Are they tasks?",
        len(numbers),
    )
    return _about_rows("hidden_rows", text, numbers, choices.answers.get("hidden_rows", ""))


def about_totals(numbers: Sequence[int], choices: Choices) -> Question:
    text = ngettext(
        "Row %(rows)s looks like a total. Is it a task?",
        "Rows %(rows)s look like totals. Are they tasks?",
        len(numbers),
    )
    return _about_rows("totals", text, numbers, choices.answers.get("totals", SKIP))


def _about_rows(key: str, text: str, numbers: Sequence[int], answer: str) -> Question:
    options = {SKIP: _("No, leave out"), INCLUDE: _("Yes, include")}
    return Question(key, text % {"rows": _listed(numbers)}, options, answer)


def remarks(
    sheets: Sequence[Sheet], table: Table, sources: Sequence[Source], zone: str
) -> Iterator[str]:
    others = [each for each in sheets if each is not table.sheet]
    if names := [each.name for each in others if Trait.HIDDEN not in each.traits]:
        yield _("Sheets that are not used: %(names)s.") % {"names": _listed(names)}
    if names := [each.name for each in others if Trait.HIDDEN in each.traits]:
        yield _("Hidden sheets that are not used: %(names)s.") % {"names": _listed(names)}
    if Trait.HIDDEN in table.sheet.traits:
        yield _("This sheet is hidden in the workbook.")
    if Trait.MERGED_CELLS in table.sheet.traits:
        yield _("The sheet has cells that are merged across rows. Only the top row has the value.")
    if Trait.WINDOWS_1252 in table.sheet.traits:
        yield _("The file was read as Windows-1252. If letters look wrong, save it as CSV UTF-8.")
    if above := [row.number for row in table.sheet.rows if row.number < table.header_row]:
        yield _("Rows above the header are not used: %(rows)s.") % {"rows": _listed(above)}
    used = [each.column for each in sources]
    if names := [each.heading or each.letter for each in table.columns if each not in used]:
        yield _("Columns that are not used: %(names)s.") % {"names": _listed(names)}
    yield from _near_misses(table, sources)
    if any(each.field.kind == Kind.MOMENT and (each.column or each.fixed) for each in sources):
        yield _("A time that names no zone is read in %(zone)s.") % {"zone": zone}


def _near_misses(table: Table, sources: Sequence[Source]) -> Iterator[str]:
    """Columns that were not taken by guess, though a field without one has their name."""
    used = [each.column for each in sources]
    unfilled = [each.field for each in sources if not each.column and not each.fixed]
    for column in (each for each in table.columns if each not in used):
        named = guess_columns(unfilled, [column])
        for field in (each for each in unfilled if each.name in named):
            if column.is_hidden:
                text = _("Column %(letter)s is hidden. Choose it only if it holds %(field)s.")
            else:
                text = _("Choose column %(letter)s if “%(heading)s” means the same as %(field)s.")
            heading = shorten(column.heading, 40)
            yield text % {"letter": column.letter, "heading": heading, "field": field.title}


def _listed(things: Sequence[object], most: int = 8) -> str:
    return ", ".join(
        [shorten(str(each), 40) for each in things[:most]] + ["…"] * (len(things) > most)
    )
