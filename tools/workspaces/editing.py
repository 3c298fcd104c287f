"""Changing a file's text, and none of its other bytes."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.paths import shown

MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # Before UTF-16, whose mark begins it.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
LONGEST = 2**30
MOST_LINES_NAMED = 10
UNKNOWN = "ascii"
"""Some older encoding. Its other bytes are carried along, unread."""

_NOT_AFTER_CR = r"(?<!\r)"
_BARE_LF = re.compile(rf"{_NOT_AFTER_CR}\n")
_UNREAD = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Text:
    path: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, path: str, content: bytes) -> Self:
        mark = next((each for each in MARKS if content.startswith(each)), b"")
        encoding, body = MARKS.get(mark, "utf-8"), content[len(mark) :]
        try:
            text = body.decode(encoding)
        except UnicodeDecodeError:
            if encoding != "utf-8":
                raise WorkspaceError(f"{shown(path)} is binary, or damaged {encoding}.") from None
            encoding, text = UNKNOWN, body.decode(UNKNOWN, "surrogateescape")
        if "\0" in text:
            raise WorkspaceError(f"{shown(path)} is a binary file, so it has no text.")
        return cls(path, text, encoding, mark)

    @property
    def has_crlf(self) -> bool:
        """On every line."""
        return "\r\n" in self.text and not _BARE_LF.search(self.text)

    @property
    def readable(self) -> str:
        text = self.text.replace("\r\n", "\n") if self.has_crlf else self.text
        if self.encoding == UNKNOWN:
            return text.encode(UNKNOWN, "surrogateescape").decode(UNKNOWN, "replace")
        return text

    def lines(self, first: int, count: int | None) -> str:
        """Cut out, since a list of short lines takes many times the memory of their text."""
        text = self.readable
        start = _past_lines(text, 0, first - 1)
        return text[start : None if count is None else _past_lines(text, start, count)]

    def rewritten(self, text: str) -> bytes:
        if self.encoding == UNKNOWN:
            raise WorkspaceError(
                f"{shown(self.path)} is not in UTF-8, and writing it whole would lose characters. "
                "Edit its ASCII parts, or remove it first."
            )
        text = text.removeprefix("\ufeff") if self.mark else text
        return self._encoded(_with_crlf(text) if self.has_crlf else text)

    def edited(self, old: str, new: str, *, everywhere: bool = False, most: int = LONGEST) -> bytes:
        """`most` bounds the characters that it may then have, before any are made."""
        name = shown(self.path)
        if not old:
            raise WorkspaceError("The old text is empty. To make a file, write it.")
        if self.encoding == UNKNOWN and not (old + new).isascii():
            raise WorkspaceError(f"{name} is not in UTF-8, so an edit must be all ASCII.")
        if self.has_crlf or next(self._places(old), None) is None:
            old, new = _with_crlf(old), _with_crlf(new)
        if not (places := list(islice(self._places(old), MOST_LINES_NAMED))):
            raise WorkspaceError(f"The old text is not in {name}. Nothing was changed.")
        if len(places) > 1 and not everywhere:
            numbers = dict.fromkeys(str(self.text.count("\n", 0, at) + 1) for at in places)
            raise WorkspaceError(
                f"The old text is in {name} {max(self.text.count(old), len(places))} times "
                f"(line {', '.join(numbers)}). Nothing was changed. Give more of the text around "
                "it, or set everywhere."
            )
        if len(self.text) + self.text.count(old) * (len(new) - len(old)) > most:
            raise WorkspaceError(f"{name} would have over {most:,} bytes. Nothing was changed.")
        # In Shift JIS or GB18030, such a byte can be the second half of a character.
        is_unsure = self.encoding == UNKNOWN and old[0] >= "0"
        if is_unsure and re.search(f"{_UNREAD.pattern}{re.escape(old)}", self.text):
            raise WorkspaceError(
                f"The old text may begin inside a character of {name}, which is not in UTF-8. "
                "Nothing was changed. Begin it after a space or another ASCII character."
            )
        if old[0] == "\n" and f"\r{old}" in self.text:
            return self._encoded(re.sub(_NOT_AFTER_CR + re.escape(old), lambda _: new, self.text))
        return self._encoded(self.text.replace(old, new))  # It makes no object for each match.

    def _places(self, old: str) -> Iterator[int]:
        """Also those that overlap, but none that begins in the middle of a line ending."""
        at = -1
        while (at := self.text.find(old, at + 1)) >= 0:
            if not (old[0] == "\n" and self.text[at - 1 : at] == "\r"):
                yield at

    def _encoded(self, text: str) -> bytes:
        errors = "surrogateescape" if self.encoding == UNKNOWN else "strict"
        return self.mark + text.encode(self.encoding, errors)


def _past_lines(text: str, at: int, count: int) -> int:
    for _ in range(count):
        if not (at := text.find("\n", at) + 1):
            return len(text)
    return at


def _with_crlf(text: str) -> str:
    return _BARE_LF.sub("\r\n", text)
