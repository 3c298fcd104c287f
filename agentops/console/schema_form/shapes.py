"""A JSON schema, read as the few kinds of thing that a form can ask for."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from tools.base import canonical
from tools.declaration.files import as_file

Schema = dict[str, Any]

MAY_BE_LEFT_OUT = "may_be_left_out"
"""Marks a member of a foreign schema that is only sent if it is filled in."""
OTHERS = "~others"
"""The member that holds, as named values, whatever a foreign group has no field for."""


class Kind(StrEnum):
    """Each value is how the kind is offered where there is a choice of kinds."""

    NOTHING = gettext_noop("Not set")
    TEXT = gettext_noop("Text")
    INTEGER = gettext_noop("Whole number")
    NUMBER = gettext_noop("Number")
    DECIMAL = gettext_noop("Decimal")
    CHOICE = gettext_noop("Choice")
    FILE = gettext_noop("File")
    OBJECT = gettext_noop("Details")
    TUPLE = gettext_noop("Group")
    LIST = gettext_noop("List")
    MAP = gettext_noop("Named values")
    UNION = gettext_noop("One of several")


SCALARS = {Kind.NOTHING, Kind.TEXT, Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL, Kind.CHOICE}
_PLAIN_TYPES = {
    "null": Kind.NOTHING,
    "string": Kind.TEXT,
    "integer": Kind.INTEGER,
    "number": Kind.NUMBER,
}
_ANYTHING = [{"type": name} for name in ("string", "number", "boolean", "array", "object", "null")]
_LEFT_OUT = {"type": "null", "is_left_out": True}
_BOOLEAN_WORDS = {"yes": "true", "1": "true", "no": "false", "0": "false"}
_PYTHON_TYPES: dict[Kind, tuple[type, ...]] = {
    Kind.TEXT: (str,),
    Kind.INTEGER: (int,),
    Kind.NUMBER: (int, float),
    Kind.DECIMAL: (str, int, float),
}


@dataclass(frozen=True)
class Shape:
    """Its parts are read on demand, since a schema may refer to itself."""

    kind: Kind
    schema: Schema
    definitions: Schema
    is_nullable: bool = False

    @classmethod
    def of(cls, schema: object, definitions: Schema) -> "Shape":
        schema = _dereferenced(schema, definitions)
        if not (variants := schema.get("anyOf") or schema.get("oneOf")):
            kind = _kind_of(schema)
            untyped = {"anyOf": _ANYTHING} if kind == Kind.UNION else {}
            return cls(kind, schema | untyped, definitions)
        own = {key: each for key, each in schema.items() if key not in ("anyOf", "oneOf")}
        given = [each for each in variants if each.get("type") != "null"]
        is_nullable = len(given) < len(variants)
        if _is_decimal(given):
            return cls(Kind.DECIMAL, own, definitions, is_nullable)
        if len(given) == 1:
            only = cls.of(given[0], definitions)
            # An empty field or list can stand for null. A group of fields cannot.
            if only.kind not in (Kind.OBJECT, Kind.TUPLE, Kind.UNION):
                return cls(only.kind, only.schema | own, definitions, is_nullable)
        nothing = [{"type": "null"}] if is_nullable else []
        return cls(Kind.UNION, own | {"anyOf": nothing + given}, definitions, is_nullable)

    @property
    def is_secret(self) -> bool:
        return self.kind == Kind.TEXT and self.schema.get("format") == "password"

    @property
    def is_files(self) -> bool:
        return self.kind == Kind.LIST and self.row.kind == Kind.FILE

    @property
    def members(self) -> dict[str, "Shape"]:
        """An object's properties, or a tuple's places."""
        places = {str(at): each for at, each in enumerate(self.schema.get("prefixItems", []))}
        return {
            name: self._member(each) for name, each in self.schema.get("properties", places).items()
        }

    @property
    def is_left_out(self) -> bool:
        return "is_left_out" in self.schema

    @property
    def may_be_left_out(self) -> bool:
        return bool(self.schema.get(MAY_BE_LEFT_OUT))

    def gathered(self, values: dict[str, Any]) -> dict[str, Any]:
        """An object's values by member."""
        named = self.schema.get("properties", {})
        others = {name: each for name, each in values.items() if name not in named}
        if not (others and OTHERS in named):
            return values
        return {name: each for name, each in values.items() if name in named} | {OTHERS: others}

    def requires(self, member: str) -> bool:
        return self.kind == Kind.TUPLE or member in self.schema.get("required", [])

    @property
    def row(self) -> "Shape":
        """One row of a list. A map is asked for as rows of a name and a value."""
        if self.kind == Kind.LIST:
            return self._part(self.schema.get("items"))
        patterned = next(iter(self.schema.get("patternProperties", {}).values()), None)
        value = patterned or self.schema.get("additionalProperties")
        pair = {"name": {"type": "string"}, "value": value}
        return self._part({"type": "object", "properties": pair, "required": list(pair)})

    @property
    def variants(self) -> list["Shape"]:
        return [self._part(each) for each in self.schema["anyOf"]]

    @property
    def variant_name(self) -> str:
        if self.is_left_out:
            return _("Left out")
        kind = _("Yes or no") if self.schema.get("type") == "boolean" else _(self.kind.value)
        return str(self.schema.get("type_name") or kind)

    @property
    def choices(self) -> dict[str, Any]:
        """The permitted values, by the text that stands for each in a form or a URL."""
        constant = [self.schema["const"]] if "const" in self.schema else [True, False]
        values = self.schema.get("enum", constant)
        are_words = all(isinstance(each, str) and each and each.isprintable() for each in values)
        return {str(each) if are_words else canonical.spell(each): each for each in values}

    def token_for(self, text: str) -> str:
        """The choice that a text stands for, or else the text. A URL may use another case."""
        word = text.strip().casefold()
        if self.schema.get("type") == "boolean":
            word = _BOOLEAN_WORDS.get(word, word)
        alike = [token for token in self.choices if token.casefold() == word]
        return alike[0] if text not in self.choices and len(alike) == 1 else text

    def fits(self, value: Any) -> bool:
        """Whether a form of this shape can hold the value."""
        if self.kind == Kind.UNION:
            return any(variant.fits(value) for variant in self.variants)
        if value is None:
            return self.is_nullable or (self.kind == Kind.NOTHING and not self.is_left_out)
        match self.kind, value:
            case Kind.CHOICE, _:
                return canonical.spell(value) in map(canonical.spell, self.choices.values())
            case Kind.FILE, _:
                return as_file(value) is not None
            case Kind.LIST, list():
                return all(map(self.row.fits, value))
            case Kind.MAP, dict():
                return all(map(self.row.members["value"].fits, value.values()))
            case Kind.TUPLE, list():
                return self._members_fit({str(at): each for at, each in enumerate(value)})
            case Kind.OBJECT, dict():
                return self._members_fit(self.gathered(value))
        return type(value) in _PYTHON_TYPES.get(self.kind, ())

    def _members_fit(self, values: dict[str, Any]) -> bool:
        members = self.members
        return values.keys() <= members.keys() and all(
            shape.fits(values[name]) if name in values else not self.requires(name)
            for name, shape in members.items()
        )

    def _member(self, schema: object) -> "Shape":
        """An empty field or list can stand for a value that is left out. A group cannot."""
        shape = self._part(schema)
        if not shape.may_be_left_out or shape.kind not in (Kind.OBJECT, Kind.UNION):
            return shape
        words = {key: shape.schema[key] for key in ("title", "description") if key in shape.schema}
        bare = {key: each for key, each in shape.schema.items() if key not in words}
        variants = shape.schema["anyOf"] if shape.kind == Kind.UNION else [bare]
        return Shape(Kind.UNION, words | {"anyOf": [_LEFT_OUT, *variants]}, self.definitions)

    def _part(self, schema: object) -> "Shape":
        return Shape.of(schema, self.definitions)


def _dereferenced(schema: object, definitions: Schema) -> Schema:
    if not isinstance(schema, dict):  # JSON Schema also spells "anything" as `true`.
        return {}
    if "$ref" not in schema:
        return schema
    target = dict(definitions.get(schema["$ref"].rpartition("/")[2], {}))
    if target.get("format") == "file":
        target.pop("description", None)  # That is for models.
    target["type_name"] = target.pop("title", "")  # It names the type, and not this field.
    return target | {key: each for key, each in schema.items() if key != "$ref"}


def _kind_of(schema: Schema) -> Kind:
    declared = schema.get("type")
    if "enum" in schema or "const" in schema or declared == "boolean":
        return Kind.CHOICE
    if schema.get("format") == "file":
        return Kind.FILE
    if declared == "object":
        return Kind.OBJECT if "properties" in schema else Kind.MAP
    if declared == "array":
        return Kind.TUPLE if "prefixItems" in schema else Kind.LIST
    return _PLAIN_TYPES.get(str(declared), Kind.UNION)


def _is_decimal(variants: list[Schema]) -> bool:
    """Pydantic describes a Decimal as a number or a string, just as it does `float | str`."""
    return [each.get("type") for each in variants] == ["number", "string"]
