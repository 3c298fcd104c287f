"""Arguments that are held to a JSON schema."""

import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry

from tools.base import canonical
from tools.base.errors import DeclarationError, FieldError, Invalid, suggestion
from tools.base.secrets import scrub, vault
from tools.base.text import describe, shorten, visible
from tools.declaration import schemas
from tools.declaration.foreign.tidying import tidied
from tools.declaration.parameters import MOST_ERRORS, Parameters, within_limit
from tools.declaration.schemas import ForeignSchema, Schema

OTHER_NAMES = ("additionalProperties", "patternProperties", "unevaluatedProperties")
DEPENDENT = ("dependencies", "dependentSchemas")


class SchemaParameters(Parameters):
    """Defaults are not filled in: to another system, leaving a value out can mean "keep it"."""

    def __init__(self, owner: str, schema: Schema) -> None:
        try:
            if not isinstance(schema.get("$schema", ""), str):
                raise DeclarationError("Its $schema is not text.")
            checker = validator_for(schema, default=Draft202012Validator)
            checker.check_schema(schema)
            self.schema = ForeignSchema({"type": "object", "properties": {}} | tidied(schema))
            for each in [self.schema, *self.schema.get("$defs", {}).values()]:
                list(schemas.alternatives(each, self.schema))
        except RecursionError:
            raise DeclarationError(f"The schema of {owner} refers to itself in a circle.") from None
        except (SchemaError, DeclarationError) as error:
            cause = visible(shorten(getattr(error, "message", str(error)), 200))
            raise DeclarationError(f"The schema of {owner} cannot be used. {cause}") from None
        if self.schema["type"] != "object":
            raise DeclarationError(f"The schema of {owner} must describe an object.")
        parts = schemas.at(self.schema, ())
        self.names = list(dict.fromkeys(name for each in parts for name in each["properties"]))
        self.has_secrets = schemas.has_secrets(self.schema)
        exact = extend(checker, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
        self._validator = exact(self.schema, registry=Registry())
        self._known = _known_names(self.schema)

    def parse(self, text: str) -> dict[str, Any]:
        values = json.loads(text)
        if self.has_secrets:
            values = schemas.map_secrets(self.schema, values, vault().reveal)
        coerced: dict[str, Any] = self._coerced(values, schemas.at(self.schema, ()))
        try:
            errors = list(itertools.islice(self._validator.iter_errors(coerced), MOST_ERRORS))
        except Exception as error:
            raise Invalid(f"The tool's schema cannot be applied. {describe(error)}") from None
        if faults := [*self._unknown(coerced), *map(_explained, errors)]:
            raise Invalid(fields=faults[:MOST_ERRORS])
        return coerced

    def _serialise(self, values: dict[str, Any]) -> str:
        return within_limit(canonical.dumps(self.sealed(values)))

    def _unknown(self, values: dict[str, Any]) -> list[FieldError]:
        """A server would ignore a misspelt argument, though the reviewer saw it."""
        if self._known is None:
            return []
        return [
            FieldError(
                (visible(shorten(name, 80)),),
                f"There is no such field.{suggestion(name, self.names)}",
            )
            for name in values
            if name not in self._known
        ]

    def _coerced(self, value: Any, declared: Sequence[Schema]) -> Any:
        """A form or a Decimal spells a number as text. It becomes one only if no digit is lost."""
        if isinstance(value, dict | list):
            pairs = value.items() if isinstance(value, dict) else enumerate(value)
            inner = {
                key: self._coerced(each, schemas.inside(declared, key, self.schema))
                for key, each in pairs
            }
            return inner if isinstance(value, dict) else list(inner.values())
        types = {each.get("type") for each in declared} - {"null"}
        if isinstance(value, str) and types and types <= {"integer", "number"}:
            with suppress(Invalid):
                if type(number := canonical.loads(value)) in (int, float):
                    return number
        return value


def _known_names(root: Schema) -> set[str] | None:
    """The arguments that any part of the schema names. None if it has its own rule for others."""
    names: set[str] = set()
    parts: list[Any] = [root]
    seen: set[int] = set()
    while parts:
        if not isinstance(part := parts.pop(), dict) or id(part) in seen:
            continue
        if any(key in part for key in OTHER_NAMES):
            return None
        seen.add(id(part))
        names.update(part.get("properties", ()), part.get("required", ()))
        parts += [each for key in schemas.BRANCHING for each in part.get(key, ())]
        parts += [part.get(key) for key in ("if", "then", "else")]
        parts += [each for key in DEPENDENT for each in part.get(key, {}).values()]
        parts.append(root.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2]))
    return names


def _multiple_of(validator: Any, step: float, value: Any, _: Schema) -> Iterator[ValidationError]:
    """By their digits. The library divides floats, and finds 19.99 no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _explained(error: ValidationError) -> FieldError:
    error = best_match([error]) or error
    path = tuple(
        visible(shorten(part, 80)) if isinstance(part, str) else part
        for part in error.absolute_path
    )
    is_secret = isinstance(error.schema, dict) and schemas.is_secret([error.schema])
    message = "This value will not do" if is_secret else scrub(error.message)
    return FieldError(path, f"{visible(shorten(message, 300))}.")
