"""Holding a result to its tool's return annotation, so that a changed response is noticed."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model

from tools.base.errors import DeclarationError, FieldError
from tools.base.text import describe, shorten, storable, visible
from tools.declaration.annotations import type_hints

MOST_ERRORS = 5


class ResultType:
    def __init__(self, function: Callable[..., Any]) -> None:
        declared = type_hints(function).get("return", Any)
        config = ConfigDict(arbitrary_types_allowed=True)
        try:
            self._model = create_model("Returned", __config__=config, result=(declared, ...))
        except Exception as error:
            cause = str(error).splitlines()[0]
            message = f"The return type of {function.__name__} cannot be checked. {cause}"
            raise DeclarationError(message) from None

    def mismatch(self, value: object, text: str) -> str:
        """How a value differs from the type, if it does. `text` is the value as JSON.

        Nothing is coerced, as the result is stored as it came. But JSON's own spellings will do:
        a string for a Decimal or a date, an object for a model.
        """
        with suppress(Exception):
            self._model.model_validate({"result": value}, strict=True)
            return ""
        try:
            self._model.model_validate_json(f'{{"result":{text}}}', strict=True)
        except ValidationError as error:
            faults = (FieldError(each["loc"], each["msg"]) for each in error.errors()[:MOST_ERRORS])
            return visible(shorten(storable("; ".join(map(str, faults))), 1000))
        except Exception as error:
            return describe(error)
        return ""
