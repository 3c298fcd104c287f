"""Placeholders such as `{ticket.id}`. They look up keys and list positions, and can do no more."""

import re
from collections.abc import Callable
from typing import Any

WHOLE = "."
ABSENT: Any = object()

_PATH = r"\.|[^{}.\s]+(?:\.[^{}.\s]+)*"
_PIECE = re.compile(r"\{\{|\}\}|\{(" + _PATH + r")\}")


def is_path(text: str) -> bool:
    return bool(re.fullmatch(_PATH, text))


def paths_in(pattern: str) -> list[str]:
    if {"{", "}"} & set(_PIECE.sub("", pattern)):
        raise ValueError("Write a placeholder like {ticket.id}, and a brace itself as {{ or }}")
    return [path for path in _PIECE.findall(pattern) if path]


def only_path(pattern: str) -> str | None:
    """The path, if the pattern is one placeholder and nothing else."""
    return match[1] if (match := _PIECE.fullmatch(pattern)) else None


def value_at(payload: Any, path: str) -> Any:
    value = payload
    for part in [] if path == WHOLE else path.split("."):
        if isinstance(value, dict) and part in value:
            value = value[part]
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return ABSENT
    return value


def fill(pattern: str, text_at: Callable[[str], str]) -> str:
    """In one pass, so that a payload's own braces are only text."""
    return _PIECE.sub(lambda match: text_at(match[1]) if match[1] else match[0][0], pattern)
