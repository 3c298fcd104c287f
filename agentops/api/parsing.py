"""From a request's bytes to the checked fields of its body. Nothing is guessed or dropped."""

import codecs
from collections.abc import Collection, Iterable, Mapping
from typing import IO, Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from tools.base import canonical
from tools.base.errors import FieldError, Invalid, suggestion
from tools.declaration.parameters import MOST_ERRORS


class ExactParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        value = canonical.loads(_decode(stream.read()))
        if not isinstance(value, dict):
            raise Invalid("The body must be a JSON object.")
        canonical.refuse_nul(value, ())
        return value


class AlwaysJson(BaseContentNegotiation):
    """There is one format, so an Accept header is no reason to refuse."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def read_object(request: Request) -> dict[str, Any]:
    """Unlike `request.data`, this does not take a chunked body for an empty one."""
    if not request.body:
        return {}
    if request.content_type.partition(";")[0].strip().lower() != ExactParser.media_type:
        detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
        raise UnsupportedMediaType(request.content_type, detail)
    return ExactParser().parse(request._request)  # type: ignore[arg-type]


def refuse_unknown(given: Iterable[str], known: Collection[str], *, kind: str) -> None:
    unknown = [name for name in given if name not in known][:MOST_ERRORS]
    if unknown:
        choices = f" Use {', '.join(known)}." if known else ""
        hints = {name: suggestion(name, known) or choices for name in unknown}
        message = f"There is no such {kind}."
        raise Invalid(fields=[FieldError((name,), message + hints[name]) for name in unknown])


def read_query(
    request: Request, known: Collection[str] = (), *, may_be_empty: Collection[str] = ()
) -> dict[str, str]:
    """A parameter that was silently ignored would give what the caller meant to leave out."""
    refuse_unknown(request.query_params, known, kind="parameter")
    for name, values in request.query_params.lists():
        if len(values) > 1 or not (values[0].strip() or name in may_be_empty):
            raise Invalid.field(name, "Give it exactly one value, or leave it out.")
    return {name: request.query_params[name] for name in request.query_params}


class Body(serializers.Serializer[None]):
    def to_internal_value(self, data: dict[str, Any]) -> Any:
        refuse_unknown(data, self.fields, kind="field")
        return super().to_internal_value(data)


class Text(serializers.CharField):
    """A string, exactly as it was sent."""

    default_error_messages = {"invalid": "This must be a string."}

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)

    def to_internal_value(self, data: object) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


class Object(serializers.DictField):
    """A JSON object, whose content is for an action to judge."""

    default_error_messages = {"not_a_dict": "This must be a JSON object."}


@extend_schema_field(OpenApiTypes.ANY)
class Value(serializers.Field[Any, Any, Any, Any]):
    """Any JSON value, exactly as it was sent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_internal_value(self, data: Any) -> Any:
        return data

    def to_representation(self, value: Any) -> Any:
        return value


class Whole(serializers.IntegerField):
    default_error_messages = {"invalid": "This must be a whole number."}

    def to_internal_value(self, data: object) -> int:
        if type(data) is not int:
            self.fail("invalid")
        return data


class Switch(serializers.BooleanField):
    default_error_messages = {"invalid": "This must be true or false."}

    def to_internal_value(self, data: object) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


def _decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Invalid("The body is UTF-16. Send it as UTF-8.", code="invalid_json")
    try:
        return content.decode().removeprefix("\ufeff")  # Windows programs often write a BOM.
    except UnicodeDecodeError as error:
        message = f"The body is not UTF-8, from byte {error.start}."
        raise Invalid(message, code="invalid_json") from None
