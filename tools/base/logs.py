"""Log lines that say what they are about, and hold no secret.

Text is cleaned before it is encoded, because a secret is hard to find once JSON has escaped it.
"""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from tools.base.paths import expanded
from tools.base.secrets import MASK, holds_a_secret, masked, scrub

SHORTEST_CREDENTIAL = 8  # To hide a shorter one would blot out ordinary words.
SECRET_VARIABLE = re.compile(r"(KEYS?|TOKEN|SECRET|PASSWORD|^OTEL_\w+_HEADERS)$")
URL_PASSWORD = re.compile(r"(://[^\s/:@]*:)([^\s/]+)(?=@)")
SHAPES = (
    URL_PASSWORD,
    re.compile(r"(\bBearer )[\w.~+/=-]{8,}"),
    re.compile(r"(?i)(authorization\W{1,6}Basic )[\w+/=]+"),
    re.compile(r"(?i)((?:password|secret|token|api_?key|[?&]code)=)[^\s&'\"]+"),
    re.compile(r"\b(aoc_|sk-|whsec_)[\w+/=-]{20,}"),
)
QUOTED = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")

_ids: ContextVar[Mapping[str, object]] = ContextVar("log_ids")


@contextmanager
def about(**ids: object) -> Iterator[None]:
    """Every line logged inside names these, as in `about(turn=turn.pk)`."""
    token = _ids.set({**_ids.get({}), **ids})
    try:
        yield
    finally:
        _ids.reset(token)


class PlainFormatter(logging.Formatter):
    """`variables` and `files` are where the settings say that credentials are."""

    def __init__(self, variables: Sequence[str] = (), files: Sequence[str] = ()) -> None:
        super().__init__()
        self._variables, self._files = variables, files
        self._known: frozenset[str] = frozenset()

    def format(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in _ids.get({}).items())
        head = f"{self.formatTime(record)} {record.levelname} {record.name}{ids}: "
        return head + "\n".join(self._texts(record).values())

    def _texts(self, record: logging.LogRecord) -> dict[str, str]:
        texts = {"message": _message(record)}
        if record.exc_info:
            texts["exception"] = self.formatException(record.exc_info)
        if record.stack_info:
            texts["stack"] = record.stack_info
        # Read for each line, as files rotate. What they held before is still worth hiding.
        self._known |= {each for value in self._credentials() for each in _spellings(value)}
        return {name: _cleaned(text, self._known) for name, text in texts.items()}

    def _credentials(self) -> Iterator[str]:
        for name, value in os.environ.copy().items():
            if name in self._variables or SECRET_VARIABLE.search(name):
                yield value
            if name.endswith("KEYS"):
                yield from value.split()
            elif name.startswith("OTEL_") and name.endswith("_HEADERS"):
                yield from (header.partition("=")[2] for header in value.split(","))
            yield from (found[2] for found in URL_PASSWORD.finditer(value))
        for file in self._files:
            with suppress(OSError, ValueError):
                yield expanded(file).read_text(encoding="utf-8-sig")


class JsonFormatter(PlainFormatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname, "logger": record.name}
        ids = {f"{name}_id": str(value) for name, value in _ids.get({}).items()}
        return json.dumps({**head, "process": record.process, **ids, **self._texts(record)})


def _message(record: logging.LogRecord) -> str:
    try:
        return record.getMessage()
    except (TypeError, ValueError, KeyError):  # Or `logging` would print the arguments as they are.
        return f"{record.msg} (its arguments do not fit)"


def _spellings(value: str) -> set[str]:
    """A credential and its parts (keys in a list, a URL's password), however they are escaped."""
    parts = [value.strip(), *re.split(r"[,\n]", value)]
    parts += [found[2] for found in URL_PASSWORD.finditer(value)]
    plain = {each for part in parts for each in (part.strip(), unquote(part.strip()))}
    return {
        spelling
        for each in plain
        if len(each) >= SHORTEST_CREDENTIAL
        for spelling in (
            each,
            json.dumps(each)[1:-1],
            repr(each)[1:-1],
            quote(each, safe="", errors="replace"),
        )
    }


def _cleaned(text: str, credentials: frozenset[str]) -> str:
    text = masked(scrub(QUOTED.sub(_unless_it_escapes_a_secret, text)))
    for credential in sorted(credentials, key=len, reverse=True):
        text = text.replace(credential, MASK)
    for shape in SHAPES:
        text = shape.sub(rf"\1{MASK}", text)
    return text


def _unless_it_escapes_a_secret(quoted: re.Match[str]) -> str:
    """A message may quote a session's secret as JSON or as Python does."""
    text = quoted[0]
    if "\\" not in text:
        return text
    as_json = re.sub(r"\\x([0-9a-f]{2})", r"\\u00\1", text[1:-1].replace("\\'", "'"))
    if text[0] == "'":
        as_json = as_json.replace('"', '\\"')
    with suppress(ValueError):
        if holds_a_secret(json.loads(f'"{as_json}"', strict=False)):
            return MASK
    return text
