"""A request as data, and how its values are spelt. No number loses a digit."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from tools.base import canonical
from tools.base.errors import Invalid
from tools.declaration.schemas import Schema

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
LONGEST_QUERY = 16_000

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    """Checked and escaped."""
    query: Pairs = field(default_factory=list)
    media_type: str = ""
    """Empty if there is no body."""
    body: Any = None
    """JSON data, or a form's pairs."""

    def __post_init__(self) -> None:
        if len(_encoded(self.query)) > LONGEST_QUERY:
            raise Invalid(f"The query is longer than {LONGEST_QUERY:,} characters.")

    @property
    def target(self) -> str:
        return f"{self.path}?{_encoded(self.query)}" if self.query else self.path

    @property
    def content(self) -> bytes | None:
        if not self.media_type:
            return None
        return (_encoded(self.body) if self.media_type == FORM else as_json(self.body)).encode()


class Endpoint(Protocol):
    """What one tool can ask of its service."""

    @property
    def schema(self) -> Schema: ...

    def call(self, arguments: dict[str, Any]) -> Call:
        """Raises Invalid for arguments that must not be sent."""


@dataclass(frozen=True)
class Style:
    """How a list or an object is written in a query or a form, in OpenAPI's terms."""

    name: str = "form"
    explode: bool = True

    def pairs(self, key: str, value: Any) -> Pairs:
        if value is None:
            return []
        if self.name == "json":
            return [(key, as_json(value))]
        if self.name == "deepObject" or not isinstance(value, dict | list):
            return [(name, as_text(each)) for name, each in leaves(key, value, empty=False)]
        if self.explode:
            named = value.items() if isinstance(value, dict) else [(key, each) for each in value]
            return [(name, as_text(each)) for name, each in named if each is not None]
        parts = value if isinstance(value, list) else [x for pair in value.items() for x in pair]
        return [(key, DELIMITERS.get(self.name, ",").join(map(as_text, parts)))]


def require_sent(field: str, pairs: Pairs) -> None:
    """With no ids, DELETE /orders?ids=… would be DELETE /orders."""
    if not pairs:
        raise Invalid.field(field, "An empty value would be left out of the URL. Give one.")


def leaves(key: str, value: Any, *, empty: bool) -> Iterator[tuple[str, Any]]:
    """Each plain value, under a name like `lines[0][sku]`. With `empty`, null, [] and {} too."""
    if isinstance(value, dict | list) and value:
        for inner, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(f"{key}[{inner}]", each, empty=empty)
    elif empty or value not in (None, [], {}):
        yield key, value


def as_json(value: Any) -> str:
    """The standard encoder cannot write a Decimal as a number."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    return canonical.spell(value)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def _encoded(pairs: Pairs) -> str:
    return urlencode(pairs, safe=":,", quote_via=quote)
