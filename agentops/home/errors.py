from pydantic import ValidationError

from tools.base.errors import suggestion
from tools.base.text import visible


class HomeError(Exception):
    """A fault in the home folder or the environment. The message names the place and the cause."""

    def __init__(self, place: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{place}, line {line}: {cause}" if line else f"{place}: {cause}")


def explain(error: ValidationError, known_keys: dict[tuple[str, ...], list[str]]) -> str:
    """Pydantic's findings in our words. In `known_keys`, a `*` stands for a name of the user's."""
    sentences = []
    for fault in error.errors():
        path = tuple(map(str, fault["loc"]))
        key = visible(".".join(f'"{part}"' if "/" in part else part for part in path))
        if fault["type"] == "extra_forbidden":
            known = _keys_of(path[:-1], known_keys)
            hint = suggestion(path[-1], known) or f" The keys here are: {', '.join(known)}."
            sentences.append(f"{key} is not a known key.{hint}")
        elif fault["type"] in ("model_type", "dict_type"):
            sentences.append(f"{key} must be a table of keys.")
        else:
            message = fault["msg"].removeprefix("Value error, ")
            sentences.append(f"{key}: {message}." if key else f"{message}.")
    return " ".join(sentences)


def _keys_of(table: tuple[str, ...], known_keys: dict[tuple[str, ...], list[str]]) -> list[str]:
    starred = ((*table[:at], "*", *table[at + 1 :]) for at in range(1, len(table)))
    return next((known_keys[each] for each in (table, *starred) if each in known_keys), [])
