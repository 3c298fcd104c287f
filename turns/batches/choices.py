"""How a draft's file is read: first as we guess, and then as its owner says."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from tools.tables.layout import Column, Table, likeliest_header
from tools.tables.sheets import Sheet, name_key
from turns.batches.fields import Field, Form

_ASIDE = re.compile(r"\s?[(\[].*[)\]]$")


@dataclass(frozen=True)
class Choices:
    sheet: str
    header_row: int
    zone: str
    """For a time that names none. It is the uploader's."""
    columns: dict[str, str] = field(default_factory=dict)
    """A column's letter, by the name of the field that it fills."""
    fixed: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def guessed(cls, form: Form, sheet: Sheet, zone: str, header_row: int | None) -> "Choices":
        if header_row is None:
            header_row = likeliest_header(sheet, form.names)
        shown = {x.letter: x for x in Table(sheet, header_row).columns if not x.is_hidden}
        found = guess_columns(form.fields, list(shown.values()))
        columns = {
            each.name: letter
            for each in form.fields
            if (letter := found.get(each.name)) and not _says_more(shown[letter].heading, each)
        }
        return cls(sheet.name, header_row, zone, columns)

    @classmethod
    def parse(cls, text: str) -> "Choices":
        return cls(**json.loads(text))

    @property
    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def table_in(self, sheets: Sequence[Sheet]) -> Table:
        return Table(next(each for each in sheets if each.name == self.sheet), self.header_row)


def _says_more(heading: str, of: Field) -> bool:
    """Amount (cents) and Amount % may hold something else than the field Amount does."""
    signs = {each for each in heading if each in "%‰" or unicodedata.category(each) == "Sc"}
    if not signs <= set(of.title):
        return True
    if name_key(heading) in of.spellings:
        return False
    return not _words(heading) <= _words(f"{of.name} {of.title}")


def _words(text: str) -> set[str]:
    return {name_key(each) for each in re.findall(r"[^\W_]+", text)}


def guess_columns(fields: Sequence[Field], columns: Sequence[Column]) -> dict[str, str]:
    """Only where one heading fits one field. Between two, the person chooses."""
    found: dict[str, str] = {}
    exact = {each.letter: name_key(each.heading) for each in columns}
    loose = {each.letter: name_key(_ASIDE.sub("", each.heading[:200])) for each in columns}
    for headings in (exact, loose):
        for rank in range(3):
            wanted = {each.name: each.spellings[rank] for each in fields if each.name not in found}
            free = {at: key for at, key in headings.items() if key and at not in found.values()}
            for name, key in wanted.items():
                fitting = [letter for letter, each in free.items() if each == key]
                if len(fitting) == 1 and list(wanted.values()).count(key) == 1:
                    found[name] = fitting[0]
    return found
