"""Files of JSON Lines in which each line's signature covers it and all the lines before it.

So the first line that was changed, removed, added or moved is the first whose signature fails.
"""

import codecs
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count
from typing import IO, Any

from approvals.audit.faults import Fault
from approvals.audit.keys import SigningKey, distrust, is_signed
from tools.base import clock

Line = dict[str, Any]

VERSION = 1
PURPOSE = "line"
LONGEST_HEADER = 4096
LONGEST_LINE = 2**29
ENDING = re.compile(rb',"signature":"([0-9a-f]{128})"}')
ENDING_LENGTH = 144
# JSON allows these in a string, but some programs would break the line at them.
LINE_BREAKS = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}


def write(kind: str, lines: Iterable[Line], key: SigningKey, file: IO[bytes]) -> None:
    header = {"kind": kind, "version": VERSION, "key": key.public, "at": clock.now()}
    state = b""
    for number, line in enumerate(chain([header], lines, [{"kind": "end"}]), start=1):
        text = json.dumps(
            {"line": number, **line}, ensure_ascii=False, separators=(",", ":"), default=_plain
        )
        body = text.translate(LINE_BREAKS).encode(errors="backslashreplace")[:-1]
        state = hashlib.sha256(state + body).digest()
        file.write(b'%b,"signature":"%b"}\n' % (body, key.sign(PURPOSE, state).encode()))


def read(file: IO[bytes], trusted: Collection[str]) -> Iterator[Line]:
    """Yield each line once it is proven, and raise Fault at the first that is not."""
    state, key = b"", ""
    for number in count(1):
        raw = file.readline(LONGEST_LINE if key else LONGEST_HEADER)
        if not raw:
            raise _fault(number, "The file is cut off here." if key else "The file is empty.")
        raw = raw.rstrip() if key else _first(raw)
        key = key or _key_of(raw, trusted)
        ending = ENDING.fullmatch(raw[-ENDING_LENGTH:])
        state = hashlib.sha256(state + raw[:-ENDING_LENGTH]).digest()
        if not ending or not is_signed(key, PURPOSE, state, ending[1].decode()):
            raise _fault(number, _cause(raw, number, has_signature=bool(ending)))
        line = json.loads(raw)
        if line["kind"] == "end":
            return _refuse_more(file, number)
        if number == 1 and line["version"] != VERSION:
            raise _fault(1, f"This is format {line['version']}. Use a newer agentops.")
        yield line
    return None


def _first(raw: bytes) -> bytes:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in raw[:2]:
        raise _fault(1, "The file is in UTF-16, or is not text. Save it as UTF-8.")
    if b"\r" in raw.rstrip():
        raise _fault(1, "The lines end in a bare CR. Save the file with LF or CRLF.")
    return raw.removeprefix(codecs.BOM_UTF8).rstrip()


def _key_of(raw: bytes, trusted: Collection[str]) -> str:
    """The header only picks one of the keys that the caller trusts."""
    try:
        key = str(json.loads(raw)["key"])
    except (ValueError, LookupError, TypeError, RecursionError):
        cause = "This is not the header that `agentops export` or `agentops heads` writes."
        raise _fault(1, cause if raw else "A blank line was added.") from None
    if cause := distrust(key, trusted):
        raise _fault(1, cause)
    return key


def _cause(raw: bytes, number: int, *, has_signature: bool) -> str:
    if not raw:
        return "A blank line was added."
    found = re.match(rb'{"line":(\d{1,18}),', raw)
    if found and int(found[1]) != number:
        return f"Line {int(found[1])} stands here, so a line was removed, added or moved."
    if not has_signature:
        return "It does not end in a signature, so it was cut short, added or reformatted."
    try:
        raw.decode()
    except UnicodeDecodeError:
        return "It is no longer in UTF-8, as it was when it was signed."
    return "It was changed after it was signed."


def _refuse_more(file: IO[bytes], last: int) -> None:
    for number, raw in enumerate(iter(lambda: file.readline(LONGEST_HEADER), b""), last + 1):
        if raw.strip():
            raise _fault(number, "It was added after the end.")


def _fault(number: int, cause: str) -> Fault:
    return Fault(f"line {number}", cause)


def _plain(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
