"""Errors whose message is meant for a person, and whose code is stable for programs."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec


@dataclass(frozen=True)
class FieldError:
    """One fault in structured input. `path` leads from the top to the value."""

    path: tuple[str | int, ...]
    message: str

    @property
    def place(self) -> str:
        return ".".join(map(str, self.path))

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.path else self.message


class Refused(Exception):
    """We did not do what was asked, and nothing changed."""

    code = "refused"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class Invalid(Refused):
    code = "invalid"

    def __init__(
        self, message: str = "", *, code: str | None = None, fields: Sequence[FieldError] = ()
    ) -> None:
        super().__init__(message or "; ".join(map(str, fields)), code=code)
        self.fields = tuple(fields)

    @classmethod
    def field(cls, name: str, message: str) -> "Invalid":
        return cls(fields=[FieldError((name,), message)])


class Forbidden(Refused):
    code = "forbidden"


class NotFound(Refused):
    """It does not exist, or this person may not know that it does."""

    code = "not_found"


class Conflict(Refused):
    """It was a fair request once, but the state has moved on."""

    code = "conflict"


class KeyReused(Refused):
    code = "idempotency_key_reused"


class BacklogFull(Refused):
    """The same request may be sent again later."""

    code = "backlog_full"
    retry_seconds = 10


class DeclarationError(Exception):
    """A tool or playbook is declared in a way that cannot work."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a leading space, or nothing."""
    nearest = difflib.get_close_matches(word[:100], list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def require_modules(*names: str) -> None:
    """Raise as importing them would if one is not installed, but spare the process their memory."""
    for name in names:
        if find_spec(name) is None:
            raise ModuleNotFoundError(name=name)


def lacking(error: ModuleNotFoundError, extra: str) -> str:
    """The end of a sentence about what could not be imported, and its remedy."""
    return f"needs the package {error.name}. Run: pip install 'agentops-console[{extra}]'"
