"""A JSON schema as the rows of a table that a person can read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tools.base import canonical
from tools.declaration.schemas import EACH, Schema, alternatives, inside, is_secret

MOST_ROWS = 300
TYPES = {
    "string": gettext_lazy("Text"),
    "integer": gettext_lazy("Whole number"),
    "number": gettext_lazy("Number"),
    "boolean": gettext_lazy("Yes or no"),
    "array": gettext_lazy("List"),
    "object": gettext_lazy("Group of values"),
}
FORMATS = {
    "date": gettext_lazy("Date"),
    "date-time": gettext_lazy("Date and time"),
    "email": gettext_lazy("Email address"),
    "file": gettext_lazy("File"),
    "password": gettext_lazy("Secret"),
    "uri": gettext_lazy("Address"),
}
BOUNDS = {
    "minimum": gettext_lazy("At least %(bound)s"),
    "exclusiveMinimum": gettext_lazy("Over %(bound)s"),
    "maximum": gettext_lazy("At most %(bound)s"),
    "exclusiveMaximum": gettext_lazy("Under %(bound)s"),
    "multipleOf": gettext_lazy("A multiple of %(bound)s"),
    "minLength": gettext_lazy("Shortest length: %(bound)s"),
    "maxLength": gettext_lazy("Longest length: %(bound)s"),
    "minItems": gettext_lazy("Fewest members: %(bound)s"),
    "maxItems": gettext_lazy("Most members: %(bound)s"),
    "pattern": gettext_lazy("Matches %(bound)s"),
}


@dataclass(frozen=True)
class Parameter:
    path: str
    """As a rule names it, like `lines.*.amount`."""
    label: str
    description: str
    types: list[str]
    is_required: bool
    choices: list[str]
    bounds: list[str]
    default: str


def parameters_in(schema: Schema | None) -> list[Parameter]:
    root = schema or {}
    rows = (row for part in alternatives(root, root) for row in _members(part, "", root, ()))
    return list(islice(rows, MOST_ROWS))


def _members(
    schema: Schema, prefix: str, root: Schema, parents: tuple[int, ...]
) -> Iterator[Parameter]:
    if id(schema) in parents or schema.get("format") == "file":  # A type may contain itself.
        return
    parents = (*parents, id(schema))
    for name, member in schema.get("properties", {}).items():
        variants = list(alternatives(member, root))
        own = member if isinstance(member, dict) else {}
        yield _parameter(prefix + name, own, variants, root, name in schema.get("required", []))
        for variant in variants:
            yield from _members(variant, f"{prefix}{name}.", root, parents)
    if "properties" not in schema and schema.get("type") in ("array", "object"):
        for row in inside([schema], EACH, root):
            yield from _members(row, f"{prefix}{EACH}.", root, parents)


def _parameter(
    path: str, own: Schema, variants: list[Schema], root: Schema, is_required: bool
) -> Parameter:
    given = [each for each in variants if each.get("type") != "null"]
    if [each.get("type") for each in given] == ["number", "string"]:  # Pydantic's Decimal.
        given, types = given[:1], [_("Decimal")]
    else:
        types = list(dict.fromkeys(_type_of(each, root) for each in given))
    has_default = own.get("default") is not None and not is_secret(variants)
    return Parameter(
        path=path,
        label=str(own.get("title", "")),
        description=str(own.get("description", "")),
        types=types,
        is_required=is_required,
        choices=[_spell(value) for each in given for value in _choices(each)],
        bounds=[
            words % {"bound": each[key]}
            for each in given
            for key, words in BOUNDS.items()
            if key in each and (key, each[key]) != ("minLength", 1)  # "Required" says that.
        ],
        default=canonical.spell(own["default"]) if has_default else "",
    )


def _type_of(schema: Schema, root: Schema) -> str:
    if schema.get("type") == "array":
        rows = {_plain_type(each) for each in inside([schema], EACH, root)}
        return _("List: %(type)s") % {"type": rows.pop()} if len(rows) == 1 else _("List")
    return _plain_type(schema)


def _plain_type(schema: Schema) -> str:
    if _choices(schema):
        return _("Choice")
    known = FORMATS.get(schema.get("format", "")) or TYPES.get(str(schema.get("type")))
    return str(known or _("Anything"))


def _choices(schema: Schema) -> list[object]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def _spell(value: object) -> str:
    return value if isinstance(value, str) and value else canonical.spell(value)
