"""JSON data as a flat table of texts, which is how expectations name and compare values."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from tools.base.secrets import MASK, masked
from tools.base.text import storable
from tools.declaration.schemas import EACH, Schema, at

STAND_IN = re.compile(r"\(secret [0-9]+\)")
"""What a case's file holds in place of a secret."""
NUMBER = re.compile(r"[+-]?(?P<whole>[0-9]+)(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?")


def leaves(value: object) -> dict[str, str]:
    """`{"lines": [{"sku": 7}]}` gives `{"lines.0.sku": "7"}`."""
    return {".".join(path): text for path, text in _walk(value, ()) if path}


def _walk(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, Mapping | list) and value:
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _walk(each, (*path, storable(str(key))))
    else:
        yield path, plain(str(value) if isinstance(value, str | Decimal) else json.dumps(value))


def plain(text: str) -> str:
    """As a form can carry it. All secrets look alike, so a case never tells one from another."""
    lines = storable(text).replace("\r\n", "\n").replace("\r", "\n")
    return STAND_IN.sub(MASK, masked(lines))


def named_by(name: str, given: Mapping[str, str]) -> list[str]:
    """The paths that a name stands for. A `*` in it is any one key or place in a list."""
    if name in given:
        return [name]
    parts = (r"[^.]+" if part == EACH else re.escape(part) for part in name.split("."))
    pattern = re.compile(r"\.".join(parts))
    return [path for path in given if pattern.fullmatch(path)]


def is_same(expected: str, actual: str, path: str = "", schema: Schema | None = None) -> bool:
    """5 is 5.00, unless the tool takes text there. Where no schema says, 007 is still not 7."""
    if expected == actual:
        return True
    figures = [NUMBER.fullmatch(each.strip()) for each in (expected, actual)]
    if not all(figures):
        return False
    types = types_in(at(schema, path.split("."))) if schema else set()
    if types:
        is_numeric = bool(types & {"number", "integer"})
    else:
        is_numeric = not any(each and re.match("0[0-9]", each["whole"]) for each in figures)
    return is_numeric and Decimal(expected) == Decimal(actual)


def types_in(schemas: Sequence[Schema]) -> set[str]:
    return {each["type"] for each in schemas if isinstance(each.get("type"), str)}
