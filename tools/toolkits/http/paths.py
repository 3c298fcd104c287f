"""Keeping a path under its base URL, however often a proxy or a server decodes it."""

import re
import unicodedata
from urllib.parse import quote, unquote

from tools.base.text import shorten, visible

LONGEST = 2000
MOST_DECODINGS = 4


def checked_path(path: str) -> str:
    """A whole path, with or without its escapes, as it is sent. Raises ValueError."""
    if "//" in path:
        raise ValueError("Give a path below the service's address, like /orders/1042, with no //.")
    if "?" in path:
        raise ValueError("A path cannot hold a ?. Give the query apart from it.")
    if len(path) > LONGEST:
        raise ValueError(f"It is longer than {LONGEST:,} characters.")
    relative = path.removeprefix("/")
    for segment in filter(None, relative.split("/")):
        _check(segment)
    return "/" + quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", relative), safe="/%!$&'()*+,;=:@")


def checked_segment(value: str) -> str:
    """A parameter's value, taken literally, as it is sent. Raises ValueError."""
    if not 0 < len(value) <= LONGEST:
        raise ValueError(f"It needs 1 to {LONGEST:,} characters.")
    _check(value)
    return quote(value, safe="@,")


def plainest(text: str) -> str:
    """What it becomes if it is decoded and normalised until nothing changes. Raises ValueError."""
    for _ in range(MOST_DECODINGS):
        try:
            decoded = unicodedata.normalize("NFKC", unquote(text, errors="strict"))
        except UnicodeDecodeError:
            raise ValueError("Its percent escapes are not UTF-8.") from None
        if decoded == text:
            return text
        text = decoded
    raise ValueError("It is escaped too many times over.")


def _check(segment: str) -> None:
    plain = plainest(segment)
    if found := re.search(r"[/\\?#\x00-\x1f\x7f]", plain):
        character = visible(found[0]).replace("\n", "a line break")
        raise ValueError(f"A part of a path cannot hold {character}, even if it is escaped.")
    if not plain.partition(";")[0].strip(". "):  # Some servers read "..;x" and ".. " as "..".
        raise ValueError(f"'{visible(shorten(segment, 40))}' cannot be a part of a path.")
