"""Search results as CSV, in which no cell can be a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator

from agentops.console.audit.entries import Entry, entries_of
from approvals.models import User
from tools.base import canonical
from tools.base.text import visible
from turns.audit.search import Cursor, Search, find

PAGE = 500
COLUMNS = "at chain seq type actor sentence tool target note data hash"
# Also after a semicolon or a line break, where a spreadsheet set up otherwise begins a new cell.
FORMULA = re.compile(r'(^|[;\n])(?=[ "]*+[=+\-@\uff1d\uff0b\uff0d\uff20])')


def as_csv(search: Search, user: User) -> Iterator[bytes]:
    yield codecs.BOM_UTF8 + _spelt([COLUMNS.split()])  # Without the mark, Excel assumes Latin-1.
    cursor: Cursor | None = Cursor()
    while cursor is not None:
        rows, cursor = find(search, user, cursor, PAGE)
        yield _spelt(map(_cells, entries_of(rows)))


def _cells(entry: Entry) -> list[str]:
    spelt = {"at": entry.at.isoformat(), "data": canonical.spell(entry.data)}
    texts = (spelt.get(name) or str(getattr(entry, name) or "") for name in COLUMNS.split())
    return [FORMULA.sub(r"\1'", visible(text)) for text in texts]  # `visible` spells tabs and CRs.


def _spelt(rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()
