import itertools

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tools.base.errors import suggestion
from tools.base.text import visible

KnownKeys = dict[tuple[str, ...], list[str]]
"""The keys of each table, by its path. In a path, a `*` stands for a name of the user's."""


class HomeError(Exception):
    """A fault in the home folder or the environment. The message names the place and the cause."""

    def __init__(self, place: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{place}, line {line}: {cause}" if line else f"{place}: {cause}")
        self.place, self.cause, self.line = place, cause, line


def explain(error: ValidationError, known_keys: KnownKeys) -> str:
    """Pydantic's findings in our words."""
    return " ".join(in_words(fault, known_keys) for fault in error.errors())


def in_words(fault: ErrorDetails, known_keys: KnownKeys) -> str:
    path = tuple(str(part) for part in fault["loc"] if part != "[key]")
    key = visible(".".join(f'"{part}"' if "/" in part else part for part in path))
    if fault["type"] == "extra_forbidden":
        known = _keys_of(path[:-1], known_keys)
        hint = suggestion(path[-1], known) or f" The keys here are: {', '.join(known)}."
        return f"{key} is not a known key.{hint}"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key} must be a table of keys."
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}." if key else f"{message}."


def _keys_of(table: tuple[str, ...], known_keys: KnownKeys) -> list[str]:
    starred = itertools.product(*((part, "*") for part in table))
    return next((known_keys[each] for each in starred if each in known_keys), [])
