"""A JSON schema, cut down to what providers can enforce while they generate.

The engine checks the answer against the whole schema, so a bound or a pattern can be left out.
A shape that cannot be said must not be narrowed: the model would be forced to answer wrongly.
"""

from typing import Any

Schema = dict[str, Any]

MOST_LEVELS, MOST_PARTS = 10, 1000
FORMATS = ("date", "date-time", "time", "uuid")
UNSAYABLE = {"allOf", "patternProperties", "prefixItems", "if", "dependentSchemas", "$dynamicRef"}
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


class _Unsayable(Exception):
    pass


class Grammar:
    """References are written out and objects are closed. `schema` is None if that cannot be."""

    def __init__(self, whole: Schema | None, *, require_nullable: bool = False) -> None:
        self._whole, self._require_nullable, self._parts = whole, require_nullable, 0
        self.requires_all = True
        """No property is optional, which OpenAI's strict mode demands."""
        try:
            found = self._cut(whole, 0)
        except _Unsayable:
            found = {}
        self.schema = found if found.get("type") == "object" else None

    def _cut(self, part: object, level: int) -> Schema:
        self._parts += 1
        if level > MOST_LEVELS or self._parts > MOST_PARTS:  # A recursive schema ends here too.
            raise _Unsayable
        if not isinstance(part, dict) or UNSAYABLE & part.keys():
            raise _Unsayable
        described = {key: part[key] for key in ["description"] if key in part}
        if "$ref" in part:
            if "properties" in part:
                raise _Unsayable
            return self._cut(self._target(part["$ref"]), level + 1) | described
        return self._shape(part, level) | described

    def _shape(self, part: Schema, level: int) -> Schema:
        kind = part.get("type")
        if "enum" in part or "const" in part:
            return _literals(part["enum"] if "enum" in part else [part["const"]])
        if choices := part.get("anyOf") or part.get("oneOf"):
            if kind or "properties" in part:
                raise _Unsayable
            return {"anyOf": [self._cut(each, level + 1) for each in choices]}
        if isinstance(kind, list):
            return {"anyOf": [self._shape({**part, "type": each}, level) for each in kind]}
        if kind == "object":
            return self._object(part, level)
        if kind == "array":
            return {"type": kind, "items": self._cut(part.get("items"), level + 1)}
        if kind not in TYPES.values():
            raise _Unsayable
        has_format = kind == "string" and part.get("format") in FORMATS
        return {"type": kind, "format": part["format"]} if has_format else {"type": kind}

    def _object(self, part: Schema, level: int) -> Schema:
        named, required = part.get("properties") or {}, set(part.get("required", ()))
        if not named or part.get("additionalProperties", False) is not False or required - {*named}:
            raise _Unsayable
        properties = {name: self._cut(each, level + 1) for name, each in named.items()}
        if self._require_nullable:
            required |= {name for name, each in properties.items() if _is_nullable(each)}
        self.requires_all &= len(required) == len(properties)
        return {
            "type": "object",
            "properties": properties,
            "required": [name for name in properties if name in required],
            "additionalProperties": False,
        }

    def _target(self, reference: str) -> object:
        found: object = self._whole if reference.startswith("#/") else None
        for step in reference.split("/")[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        return found


def _literals(values: list[object]) -> Schema:
    kinds = list(dict.fromkeys(TYPES.get(type(each)) for each in values))
    if not kinds or None in kinds:
        raise _Unsayable
    groups = [{"type": k, "enum": [v for v in values if TYPES[type(v)] == k]} for k in kinds]
    return groups[0] if len(groups) == 1 else {"anyOf": groups}


def _is_nullable(part: Schema) -> bool:
    return part.get("type") == "null" or any(map(_is_nullable, part.get("anyOf", ())))
