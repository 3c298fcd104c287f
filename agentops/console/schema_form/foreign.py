"""Another system's schema, reworded for a form. The action still holds values to the original.

There, leaving a value out differs from its default, from null and from an empty list. So a form
that is sent back untouched must add nothing, and lose nothing.
"""

from typing import Any

from django.utils.translation import gettext as _

from agentops.console.schema_form.shapes import MAY_BE_LEFT_OUT, OTHERS, Schema
from tools.base.text import shorten
from tools.declaration.schemas import BRANCHING, alternatives

KEPT = ("$ref", "const", "description", "enum", "format", "maxLength", "title", "type")


def for_form(root: Schema) -> Schema:
    definitions = {name: _plain(each, root) for name, each in root.get("$defs", {}).items()}
    return _group(root, root) | {"$defs": definitions}


def _plain(schema: Any, root: Schema) -> Schema:
    """What a form cannot follow becomes a choice of any kind of value."""
    if not isinstance(schema, dict):
        return {}
    if _has_members(schema, root):
        return _words(schema) | _group(schema, root)
    if len(parts := schema.get("allOf", [])) == 1 and "type" not in schema:
        return _plain(parts[0], root) | _words(schema)
    plain = {key: schema[key] for key in KEPT if key in schema} | _words(schema)
    if plain.get("format") == "file":  # It does not mean one of ours.
        del plain["format"]
    if plain.get("type") == "array" and "prefixItems" not in schema:
        plain["items"] = _plain(schema.get("items"), root)
    elif plain.get("type") == "object":
        plain["additionalProperties"] = _other_values(schema, root)
    elif "type" not in plain and (branches := schema.get("anyOf") or schema.get("oneOf")):
        plain["anyOf"] = [_plain(each, root) for each in branches]
    return plain


def _has_members(schema: Schema, root: Schema) -> bool:
    if schema.get("type", "object") != "object":
        return False
    is_put_together = len(schema.get("allOf", [])) > 1 and "$ref" not in schema
    parts = alternatives(schema, root) if is_put_together else [schema]
    return any(each.get("properties") for each in parts)


def _group(schema: Schema, root: Schema) -> Schema:
    """The members of all its branches together. Only its own can be said to be required."""
    members: Schema = {}
    required = schema.get("required", [])
    for part in alternatives(schema, root):
        for name, each in part.get("properties", {}).items():
            if name not in members:
                members[name] = _member(each, part is schema, root)
                members[name][MAY_BE_LEFT_OUT] = name not in required
    if schema.get("additionalProperties") is not False or "patternProperties" in schema:
        members[OTHERS] = {
            "type": "object",
            "title": _("Other values"),
            "additionalProperties": _other_values(schema, root),
            "is_offered": bool(schema.get("additionalProperties") or "patternProperties" in schema),
            MAY_BE_LEFT_OUT: True,
        }
    return {"type": "object", "properties": members, "required": required}


def _member(schema: Any, is_own: bool, root: Schema) -> Schema:
    """A borrowed member is not opened up here, since it may lead back to this very group."""
    is_deep = isinstance(schema, dict) and any(
        key in schema for key in (*BRANCHING, "properties", "items", "additionalProperties")
    )
    return _words(schema) if is_deep and not is_own else _plain(schema, root)


def _other_values(schema: Schema, root: Schema) -> Schema:
    return {} if "patternProperties" in schema else _plain(schema.get("additionalProperties"), root)


def _words(schema: Schema) -> Schema:
    words: Schema = {key: schema[key] for key in ("title", "description") if key in schema}
    if isinstance(default := schema.get("default"), str | int | float) and default != "":
        shown = shorten(str(default).lower() if isinstance(default, bool) else str(default), 80)
        hint = _("Default: %(value)s") % {"value": shown}
        if schema.get("format") != "password":
            words["description"] = f"{words.get('description', '')} {hint}".strip()
    return words
