"""Choosing a file's reader by its name, once its bytes agree."""

import io
import zipfile
from contextlib import closing
from pathlib import PurePosixPath

from tools.base.errors import Invalid
from tools.tables.decoding import decode
from tools.tables.signatures import COMPOUND, SIGNATURES, ZIP, is_encrypted
from tools.toolkits.documents.errors import Unreadable, too_long
from tools.toolkits.documents.formats.apart import read_apart
from tools.toolkits.documents.formats.text import Part, Parts, Reading, Text
from tools.toolkits.documents.formats.workbook import read_sheets

FORMATS = {
    ".txt": "text",
    ".md": "Markdown",
    ".markdown": "Markdown",
    ".csv": "CSV",
    ".tsv": "CSV",
    ".pdf": "PDF",
    ".docx": "DOCX",
    ".xlsx": "XLSX",
}
_PLAIN = ("text", "Markdown", "CSV")
_MOST_ENTRIES = 20_000
_SIGNATURES = SIGNATURES | {b"SQLite format 3\0": "SQLite", COMPOUND: "Office 97-2003"}
_PACKAGES = {"word": "DOCX", "xl": "XLSX", "ppt": "PPTX", "content.xml": "OpenDocument"}


def format_named(name: str) -> str:
    if (suffix := PurePosixPath(name).suffix.lower()) not in FORMATS:
        raise Unreadable(f"Its format is not one that is read. Those are: {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def read_text(name: str, content: bytes, reading: Reading) -> Text:
    text, most = Text(format_named(name)), reading.settings.file_characters
    _check_label(text.format, content)
    if text.format in _PLAIN:
        parts = _read_plain(content, text.notes, most)
    elif text.format == "XLSX":
        parts = read_sheets(content, text.notes)
    else:
        parts = read_apart(text.format, content, text.notes, reading)
    with closing(parts):
        text.fill(parts, most)
    return text


def _check_label(named: str, content: bytes) -> None:
    if not content and named not in _PLAIN:
        raise Unreadable("It is empty: it has 0 bytes.")
    if is_encrypted(content):
        raise Unreadable("It is encrypted. Save a copy without a password.")
    found = _format_of(content)
    if found and found != named:
        raise Unreadable(
            f"Its name says {named}, but its content is {found}. "
            f"{'Rename it' if found in FORMATS.values() else f'Save it again as {named}'}."
        )
    # Readers accept a few stray bytes before a PDF's first line.
    if not found and named not in _PLAIN and not (named == "PDF" and b"%PDF-" in content[:1024]):
        raise Unreadable(
            f"Its name says {named}, but its content is not {named}. It is misnamed or damaged."
        )


def _format_of(content: bytes) -> str:
    if not content.startswith(ZIP):
        return next((name for start, name in _SIGNATURES.items() if content.startswith(start)), "")
    if content.count(b"PK\x01\x02") > _MOST_ENTRIES:  # Merely listing them would fill the memory.
        raise Unreadable(f"It is an archive of more than {_MOST_ENTRIES:,} parts.")
    try:
        entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        raise Unreadable("It is damaged or incomplete. Get a new copy of it.") from None
    if any(each.flag_bits & 1 for each in entries):
        raise Unreadable("It is encrypted. Save a copy without a password.")
    tops = {each.filename.lower().partition("/")[0] for each in entries}
    return next((name for top, name in _PACKAGES.items() if top in tops), "ZIP")


def _read_plain(content: bytes, notes: list[str], most: int) -> Parts:
    """CSV too is given as it is written, so that no separator or decimal mark is guessed."""
    if len(content) > 4 * (most + 1):  # In any encoding, so it need not be decoded.
        raise too_long(most)
    try:
        text, is_guessed = decode(content)
    except Invalid:
        raise Unreadable(
            "It is damaged, or is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from None
    if is_guessed:
        notes.append("It is not UTF-8, and was read as Windows-1252. Some letters may be wrong.")
    yield Part(text)
