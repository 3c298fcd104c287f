"""From a text file's bytes to its characters."""

import codecs
import re

from django.utils.translation import gettext as _

from tools.base.errors import Invalid

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16's, with which it begins.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


def decode(content: bytes) -> tuple[str, bool]:
    """The text, with one kind of line ending, and whether any of it was Windows-1252."""
    try:
        wide = _wide_encoding(content)
        text, is_guessed = (content.decode(wide), False) if wide else _narrow(content)
    except UnicodeDecodeError:
        raise _not_text() from None
    text = re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x00\x1a"))
    if found := _BINARY.search(text):
        message = _(
            "The file is damaged, or is not text: line %(line)s has the control character "
            "%(code)s. Remove it, or save the file again as CSV UTF-8 or as XLSX."
        )
        line, code = text.count("\n", 0, found.start()) + 1, f"U+{ord(found[0]):04X}"
        raise Invalid(message % {"line": line, "code": code}, code="damaged_file")
    return text, is_guessed


def _wide_encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    # Digits, separators and line ends have a zero byte in UTF-16, whatever the script.
    start = content[:4096].rstrip(b"\0")
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) * 40 > len(start):
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _narrow(content: bytes) -> tuple[str, bool]:
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode(), False
    except UnicodeDecodeError:  # Line by line, as files get appended to by other programs.
        return "".join(map(_line, content.splitlines(keepends=True))), True


def _line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252")


def _not_text() -> Invalid:
    message = _(
        "The file is damaged, or is not text in UTF-8, UTF-16 or Windows-1252. "
        "Save it again as CSV UTF-8 or as XLSX."
    )
    return Invalid(message, code="damaged_file")
