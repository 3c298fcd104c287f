"""Changing a file's text, and none of its other bytes."""

import codecs
import re
from dataclasses import dataclass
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
UNKNOWN = "ascii"
"""Some older encoding. Its other bytes are carried along, unread."""

_BARE_LF = re.compile(r"(?<!\r)\n")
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
        return _UNREAD.sub("\ufffd", text)

    def rewritten(self, text: str) -> bytes:
        if self.encoding == UNKNOWN:
            raise WorkspaceError(
                f"{shown(self.path)} is not in UTF-8, and writing it whole would lose characters. "
                "Edit its ASCII parts, or remove it first."
            )
        return self._encoded(_with_crlf(text) if self.has_crlf else text)

    def edited(self, old: str, new: str, *, everywhere: bool = False) -> bytes:
        name = shown(self.path)
        if not old:
            raise WorkspaceError("The old text is empty. To make a file, write it.")
        if self.encoding == UNKNOWN and not (old + new).isascii():
            raise WorkspaceError(f"{name} is not in UTF-8, so an edit must be all ASCII.")
        if self.has_crlf or old not in self.text:
            old, new = _with_crlf(old), _with_crlf(new)
        places = [found.start() for found in re.finditer(f"(?={re.escape(old)})", self.text)]
        if not places:
            raise WorkspaceError(f"The old text is not in {name}. Nothing was changed.")
        if len(places) > 1 and not everywhere:
            lines = ", ".join(str(self.text.count("\n", 0, at) + 1) for at in places[:10])
            raise WorkspaceError(
                f"The old text is in {name} {len(places)} times, at lines {lines}. Nothing was "
                "changed. Give more of the text around it, or set everywhere."
            )
        # In Shift JIS or GBK, such a byte can be the second half of a character.
        if old[0] >= "@" and any(_UNREAD.fullmatch(self.text[at - 1 : at]) for at in places):
            raise WorkspaceError(f"The old text may begin inside a character of {name}.")
        return self._encoded(self.text.replace(old, new))

    def _encoded(self, text: str) -> bytes:
        errors = "surrogateescape" if self.encoding == UNKNOWN else "strict"
        return self.mark + text.encode(self.encoding, errors)


def _with_crlf(text: str) -> str:
    return _BARE_LF.sub("\r\n", text)
