"""The JSON schema of an agent's answer, which a person may write as JSON or as YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml
from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator, SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from tools.base import canonical
from tools.base.errors import FieldError, Invalid, suggestion
from tools.base.spellings.numbers import written
from tools.base.text import describe, shorten, visible
from tools.base.yaml_text import BadYaml, read_nodes

Schema = dict[str, Any]

LONGEST = 100_000
MOST_FAULTS = 20
NOT_TEXT = re.compile(
    r"true|True|TRUE|false|False|FALSE|(?P<null>null|Null|NULL|~|)"
    r"|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?"
)
"""Without quotes, only JSON's own spellings are typed. `no`, `007` and `12:30` stay text."""
KEYWORDS = {
    *Draft202012Validator.VALIDATORS,
    *("$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions", "$comment"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("then", "else", "minContains", "maxContains", "discriminator"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
}


def as_schema(given: object) -> Schema | None:
    """From its text, or from JSON's types. Raises ValueError."""
    try:
        value = _read(given) if isinstance(given, str) else given
        canonical.dumps(value)  # It refuses NaN, half of a character and endless depth.
    except Invalid as error:
        raise ValueError(str(error).rstrip(".")) from None
    if value is not None and not isinstance(value, dict):
        raise ValueError(_("Write a JSON Schema, as in {type: object, properties: ...}"))
    _check_length(text := json.dumps(value, default=float, ensure_ascii=False))
    return json.loads(text) or None


def json_of(root: yaml.Node) -> Any:
    """Raises ValueError."""
    seen: set[int] = set()

    def read(node: yaml.Node) -> Any:
        if id(node) in seen:  # A few aliases can stand for more than fits in memory.
            raise ValueError(_("Use $defs and $ref in place of a YAML alias"))
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _typed(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [read(each) for each in node.value]
        found = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in found:
                raise ValueError(_("Each key must be a name, and be set once"))
            found[key.value] = read(value)
        return found

    return read(root)


def schema_faults(schema: Schema) -> list[FieldError]:
    """With paths from the schema's top."""
    try:
        Draft202012Validator.check_schema(schema)
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        if faults := list(_faults_in(schema, resolver, dict(_places(schema, ())))):
            return faults[:MOST_FAULTS]
        list(Draft202012Validator(schema, registry=Registry()).iter_errors(None))
    except SchemaError as error:
        return [_explain(error)]
    except (RecursionError, Unresolvable):
        return [FieldError((), _("Its references lead in a circle, or to nothing."))]
    except Exception as error:  # The libraries let out what a pattern or an $id makes Python raise.
        return [FieldError((), _("It cannot be used. %(cause)s") % {"cause": describe(error)})]
    return []


def _read(text: str) -> Any:
    _check_length(text)
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return _read_yaml(text)
    return canonical.loads(text)


def _read_yaml(text: str) -> Any:
    try:
        root = read_nodes(text)
    except BadYaml as error:
        message = _("This is neither JSON nor YAML. See its line %(line)s: %(problem)s")
        raise ValueError(message % {"line": error.line, "problem": error}) from None
    return json_of(root) if root else None


def _check_length(text: str) -> None:
    if len(text) > LONGEST:
        raise ValueError(_("Use at most %(n)s characters") % {"n": written(LONGEST)})


def _typed(text: str) -> Any:
    if (found := NOT_TEXT.fullmatch(text)) is None:
        return text
    return None if found["null"] is not None else json.loads(text.lower())


def _explain(error: Any) -> FieldError:
    error = max(error.context, key=lambda each: len(each.path), default=error)
    path, given = tuple(error.absolute_path), error.instance
    if "type" in path[-2:] and (given is None or (isinstance(given, list) and None in given)):
        return FieldError(path, _('As a type, "null" needs its quotes.'))
    return FieldError(path, f"{visible(shorten(error.message, 300))}.")


def _places(value: Any, path: canonical.Path) -> Iterator[tuple[int, canonical.Path]]:
    """The path of each object, by its identity."""
    if isinstance(value, dict | list):
        yield id(value), path
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(each, (*path, key))


def _faults_in(
    schema: Any, resolver: Any, places: dict[int, canonical.Path]
) -> Iterator[FieldError]:
    if not isinstance(schema, dict):
        return
    for key, value in schema.items():
        path = (*places[id(schema)], key)
        if key in ("$ref", "$dynamicRef") and (fault := _reference_fault(value, resolver)):
            yield FieldError(path, fault)
        elif key not in KEYWORDS and not key.startswith("x-"):  # A validator would ignore it.
            hint = suggestion(key, KEYWORDS) or " " + _("List an object's keys under properties.")
            yield FieldError(path, _("JSON Schema has no such keyword.") + hint)
    for inner in DRAFT202012.subresources_of(schema):
        within = resolver.in_subresource(DRAFT202012.create_resource(inner))
        yield from _faults_in(inner, within, places)


def _reference_fault(reference: str, resolver: Any) -> str:
    if not reference.startswith("#"):
        return _("Nothing is fetched. Put that schema under $defs, and write #/$defs/NAME.")
    try:
        is_schema = isinstance(resolver.lookup(reference).contents, dict | bool)
    except (Unresolvable, ValueError, TypeError):
        is_schema = False
    return "" if is_schema else _("It names no schema within this one.")
