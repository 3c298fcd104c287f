"""XLSX as text: a line for each row that holds something."""

import io
import re
import zipfile
from collections.abc import Iterator

from tools.base.errors import Invalid
from tools.tables.package import Package
from tools.tables.sheets import Cell, Row, Sheet, Trait, Type, Typed
from tools.tables.workbook import read_workbook
from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats.rows import row_line
from tools.toolkits.documents.formats.text import Part, Parts

UNCALCULATED = "[not calculated]"
_UNREAD = {
    r"xl/(comments|threadedcomments)": "It has comments on cells, which were not read.",
    r"xl/(charts|media|embeddings)/.": (
        "It has charts, pictures or embedded documents, which were not read."
    ),
}


def read_sheets(content: bytes, notes: list[str]) -> Parts:
    try:
        sheets = read_workbook(Package(content))
        for sheet in sheets:
            sheet.require_whole()
    except Invalid as error:
        raise Unreadable(str(error)) from None
    for sheet in (each for each in sheets if each.rows):
        width = max(len(row.cells) for row in sheet.rows)
        text = "\n".join(_line(row, width) for row in sheet.rows)
        notes += _notes(sheet, text)
        yield Part(text, sheet=sheet.name)
    parts = [name.lower() for name in zipfile.ZipFile(io.BytesIO(content)).namelist()]
    notes += [note for start, note in _UNREAD.items() if any(re.match(start, e) for e in parts)]


def _line(row: Row, width: int) -> str:
    return row_line(_shown(row.cell(column)) for column in range(width))


def _shown(cell: Cell) -> str:
    return UNCALCULATED if isinstance(cell, Typed) and cell.type == Type.UNCALCULATED else str(cell)


def _notes(sheet: Sheet, text: str) -> Iterator[str]:
    if Trait.HIDDEN in sheet.traits:
        yield f"The sheet {sheet.name} is hidden. It is included."
    elif sheet.hidden_columns or any(row.is_hidden for row in sheet.rows):
        yield f"The sheet {sheet.name} has hidden rows or columns. They are included."
    if UNCALCULATED in text:
        yield f"The sheet {sheet.name} has formulas with no saved value. Open it and save it."
