"""An agent's form, flattened into the fields that a table's columns can fill."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.declaration.schemas import Schema, alternatives
from tools.tables.sheets import name_key
from turns.models import AgentKind, AgentVersion

DEEPEST = 4
"""Below this, a group of fields is one cell of JSON. A schema may refer to itself."""


class Kind(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    CHOICE = "choice"
    DATE = "date"
    MOMENT = "moment"
    JSON = "json"
    ANYTHING = "anything"
    SECRET = "secret"
    FILE = "file"


_BY_FORMAT = {"date": Kind.DATE, "date-time": Kind.MOMENT}
_BY_TYPE = {
    "string": Kind.TEXT,
    "integer": Kind.INTEGER,
    "number": Kind.NUMBER,
    "boolean": Kind.BOOLEAN,
    "array": Kind.JSON,
    "object": Kind.JSON,
}


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    title: str
    kind: Kind
    is_required: bool = False
    description: str = ""
    choices: tuple[Any, ...] = ()
    is_list: bool = False
    needs_null: bool = False
    """It has no default, and an empty cell stands for null."""
    is_message: bool = False

    @cached_property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def spellings(self) -> list[str]:
        """What a heading may call it, the surest first."""
        return [name_key(self.name), name_key(self.title), name_key(self.path[-1])]


@dataclass(frozen=True)
class Form:
    fields: list[Field]
    barred: list[Field]
    """Secrets and files, which no table can hold."""
    groups: list[tuple[str, ...]]
    """Those that must be there, even if all their fields are left empty."""

    @classmethod
    def of(cls, version: AgentVersion) -> "Form":
        schema, groups = version.schema or {}, list[tuple[str, ...]]()
        found = list(_members(schema, schema, (), "", True, groups))
        if version.kind == AgentKind.MODEL and all(each.name != "message" for each in found):
            found.append(Field(("message",), _("Message"), Kind.TEXT, not found, is_message=True))
        barred = [each for each in found if each.kind in (Kind.SECRET, Kind.FILE)]
        return cls([each for each in found if each not in barred], barred, groups)

    @property
    def names(self) -> set[str]:
        return {name for each in self.fields + self.barred for name in each.spellings if name}

    def require_fillable(self) -> None:
        if needed := [each.title for each in self.barred if each.is_required]:
            message = _(
                "This agent needs a secret or a file (%(fields)s), and those cannot come from a "
                "table. Use its form for each task."
            )
            raise Invalid(message % {"fields": ", ".join(needed)}, code="not_batchable")
        if not self.fields:
            message = _("This agent has no field that a table could fill. Use its form.")
            raise Invalid(message, code="not_batchable")


def _members(
    group: Schema,
    root: Schema,
    path: tuple[str, ...],
    prefix: str,
    is_needed: bool,
    groups: list[tuple[str, ...]],
) -> Iterator[Field]:
    for name, schema in group.get("properties", {}).items():
        options = list(alternatives(schema, root))
        given = [each for each in options if each.get("type") != "null"]
        is_listed, is_nullable = name in group.get("required", []), len(given) < len(options)
        is_required = is_needed and is_listed and not is_nullable
        title = prefix + str(schema.get("title") or name.replace("_", " ").capitalize())
        kind, choices, is_list = _kind_of(given, root)
        is_group = len(given) == 1 and "properties" in given[0] and "format" not in given[0]
        if is_group and len(path) < DEEPEST:
            groups += [(*path, name)] * is_required
            yield from _members(given[0], root, (*path, name), f"{title} / ", is_required, groups)
        else:
            yield Field(
                (*path, name),
                title,
                _barred_kind(schema, root, set()) or kind,
                is_required,
                schema.get("description", ""),
                choices,
                is_list,
                needs_null=is_listed and is_nullable,
            )


def _kind_of(options: list[Schema], root: Schema) -> tuple[Kind, tuple[Any, ...], bool]:
    if len(options) == 1 and isinstance(items := options[0].get("items"), dict):
        kind, choices = _plain_kind(list(alternatives(items, root)))
        if kind != Kind.JSON:
            return kind, choices, True
    return *_plain_kind(options), False


def _plain_kind(options: list[Schema]) -> tuple[Kind, tuple[Any, ...]]:
    if options and all("enum" in each or "const" in each for each in options):
        values = (value for each in options for value in each.get("enum", [each.get("const")]))
        return Kind.CHOICE, tuple(values)
    types = [str(each.get("type")) for each in options]
    if types == ["number", "string"]:  # As Pydantic describes a Decimal.
        return Kind.DECIMAL, ()
    if set(types) == {"integer", "number"}:
        return Kind.NUMBER, ()
    kinds = {
        _BY_FORMAT.get(each.get("format", "")) or _BY_TYPE.get(name, Kind.ANYTHING)
        for each, name in zip(options, types, strict=True)
    }
    return kinds.pop() if len(kinds) == 1 else Kind.ANYTHING, ()


def _barred_kind(schema: object, root: Schema, seen: set[str]) -> Kind | None:
    """A secret or a file at any depth, which a cell of JSON could otherwise carry in."""
    inner = schema if isinstance(schema, list) else []
    if isinstance(schema, dict):
        if schema.get("format") in ("password", "file"):
            return Kind.FILE if schema["format"] == "file" else Kind.SECRET
        inner = list(schema.values())
        if isinstance(reference := schema.get("$ref"), str) and reference not in seen:
            seen.add(reference)
            inner.append(root.get("$defs", {}).get(reference.rpartition("/")[2]))
    return next(filter(None, (_barred_kind(each, root, seen) for each in inner)), None)
