"""Reading a result out of a reply, which may have prose or a code fence around it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from jsonschema import Draft202012Validator
from pydantic import TypeAdapter, ValidationError
from referencing import Registry

from tools.base import canonical
from tools.base.errors import FieldError, Invalid
from tools.base.text import describe, shorten, storable

REPAIRS = 2
MOST_FAULTS, MOST_STARTS = 5, 200
THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
FENCED = re.compile(r"^```[^\S\n]*\w*[^\S\n]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
LOOKS_LIKE_JSON = re.compile(r'\{\s*"|\[\s*[\[{"]')


@dataclass(frozen=True)
class Output:
    schema: dict[str, Any]
    adapter: TypeAdapter[Any] | None = None
    """Checks what a schema cannot say. Without it, the schema is all that is checked."""
    repairs: int = REPAIRS

    @classmethod
    def of(cls, annotation: Any, repairs: int = REPAIRS) -> Self:
        adapter = TypeAdapter(annotation)
        return cls(adapter.json_schema(), adapter, repairs)

    def find(self, reply: str) -> str:
        """The JSON text of the result. Of several that fit, the last is the model's final word."""
        faults = []
        for candidate in _candidates(THOUGHTS.sub("", reply).strip()):
            try:
                self.parse(candidate)
            except Invalid as fault:
                faults.append((len(candidate), str(fault)))
            else:
                return candidate
        raise Invalid(shorten(storable(max(faults)[1]), 2000) if faults else "It holds no JSON.")

    def parse(self, text: str) -> Any:
        canonical.loads(text)  # It refuses NaN, a repeated key and half of a character.
        value = json.loads(text)
        try:
            if self.adapter:
                return self.adapter.validate_json(text)
            # An empty registry, so that a $ref to elsewhere is never fetched.
            found = Draft202012Validator(self.schema, registry=Registry()).iter_errors(value)
            faults = [FieldError(tuple(each.absolute_path), each.message) for each in found]
        except ValidationError as error:
            faults = [FieldError(each["loc"], each["msg"]) for each in error.errors()]
        except Exception as error:
            raise Invalid(f"It could not be checked. {describe(error)}") from None
        if faults:
            raise Invalid(fields=faults[:MOST_FAULTS])
        return value


def _candidates(text: str) -> list[str]:
    if _is_json(text):
        return [text]
    fenced = [each.strip() for each in FENCED.findall(text)]
    return [*reversed(fenced), *reversed(list(_embedded(text)))]


def _embedded(text: str) -> Iterator[str]:
    """Outermost values only. A part of a broken one could pass for the whole."""
    decoder, at = json.JSONDecoder(), 0
    for _ in range(MOST_STARTS):
        if not (start := re.compile(r"[\[{]").search(text, at)):
            return
        try:
            at = decoder.raw_decode(text, start.start())[1]
        except (ValueError, RecursionError):
            if LOOKS_LIKE_JSON.match(text, start.start()):
                yield text[start.start() :]
                return
            at = start.end()
        else:
            yield text[start.start() : at]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
