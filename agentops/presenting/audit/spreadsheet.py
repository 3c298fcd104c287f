"""Search results as CSV."""

from collections.abc import Iterator

from agentops.presenting.audit.entries import Entry, entries_of
from approvals.models import User
from tools.base import canonical
from tools.base.spreadsheet import csv_file
from turns.audit.search import Cursor, Search, find

PAGE = 500
COLUMNS = "at chain seq type actor sentence tool target note data hash"  # Not translated: keys.


def as_csv(search: Search, user: User) -> Iterator[bytes]:
    return csv_file(COLUMNS.split(), _pages(search, user))


def _pages(search: Search, user: User) -> Iterator[list[list[str]]]:
    cursor: Cursor | None = Cursor()
    while cursor is not None:
        rows, cursor = find(search, user, cursor, PAGE)
        yield [_cells(entry) for entry in entries_of(rows)]


def _cells(entry: Entry) -> list[str]:
    spelt = {"at": entry.at.isoformat(), "data": canonical.spell(entry.data)}
    return [spelt.get(name) or str(getattr(entry, name) or "") for name in COLUMNS.split()]
