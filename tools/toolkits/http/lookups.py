"""A write's facts and reconcile hooks, each made of a read that the settings name."""

import re
import string
from collections.abc import Iterator
from typing import Any

from tools.base.errors import DeclarationError, Invalid, suggestion
from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.declaration.foreign.parameters import SchemaParameters
from tools.declaration.schemas import has_secrets
from tools.toolkits.http.calls import as_json, as_text
from tools.toolkits.http.openapi.operation import Operation
from tools.toolkits.http.service import Answer, Unanswered, status_in_words
from tools.toolkits.http.settings import FactsLookup, Lookup, ReconcileLookup
from tools.toolkits.http.tool import RequestTool

KEY = "idempotency_key"
LONGEST_SECONDS = 60  # The engine gives a hook no more.


def add_facts(write: RequestTool, read: Operation, settings: FactsLookup) -> None:
    asker = _Asker(write, read, settings, write.parameters.names)
    write.is_conditional = settings.if_match

    @write.facts
    async def facts(ctx: ToolContext, arguments: dict[str, Any]) -> dict[str, Any]:
        answer = await asker.ask(arguments)
        body = asker.body_of(answer)
        found = {name: asker.field(body, name) for name in settings.fields}
        found = found or (body if isinstance(body, dict) else {read.id: body})
        if not settings.if_match:
            return found
        if not re.fullmatch(r'"[!#-~]*"', tag := answer.headers.get("etag", "")):
            raise ToolError(f"{read.id} gave no strong ETag, which if_match needs.")
        return found | {"ETag": tag}


def add_reconcile(write: RequestTool, read: Operation, settings: ReconcileLookup) -> None:
    """Saying "none" lets the write be sent again, so anything unclear raises."""
    asker = _Asker(write, read, settings, [*write.parameters.names, KEY])
    keyed = {name for name, template in settings.arguments.items() if KEY in _names(template)}
    if not keyed:
        raise DeclarationError(f"One of the arguments of its reconcile must hold {{{KEY}}}.")
    is_addressed = bool(keyed & set(read.path_arguments))

    @write.reconcile
    async def find(ctx: ToolContext, arguments: dict[str, Any]) -> dict[str, Any] | None:
        answer = await asker.ask(arguments | {KEY: ctx.idempotency_key})
        # A proxy that has lost the service says 404 too, but seldom in JSON.
        if is_addressed and answer.status == 404 and isinstance(answer.body, dict):
            return None
        body = asker.body_of(answer)
        found = asker.field(body, settings.items) if settings.items else body
        if found == []:
            return None
        if is_addressed and isinstance(found, dict) and found:
            return {"status": answer.status, "body": found}
        # A service that does not know the filter ignores it, and lists everything.
        for each in found if isinstance(found, list) else ():
            if ctx.idempotency_key in as_json(each):
                return {"status": answer.status, "body": each}
        raise Unanswered(f"{read.id} gave neither an empty list nor a record with the key.")


class _Asker:
    def __init__(
        self, write: RequestTool, read: Operation, settings: Lookup, known: list[str]
    ) -> None:
        if not write.writes:
            raise DeclarationError("Only a write can have facts or reconcile.")
        if read.method != "GET":  # It runs before any rule or person has seen the call.
            raise DeclarationError(f"A lookup must be a GET, and {read.id} is a {read.method}.")
        if has_secrets(read.schema):
            raise DeclarationError(f"{read.id} takes a secret, so it cannot be a lookup.")
        self._write, self._read = write, read
        self._parameters = SchemaParameters(read.id, read.schema)
        namesakes = {name: f"{{{name}}}" for name in read.schema["required"]}
        self._templates = namesakes | settings.arguments
        for name, template in self._templates.items():
            self._check(name, template, known)

    def _check(self, name: str, template: str, known: list[str]) -> None:
        if name not in (taken := self._parameters.names):
            raise DeclarationError(f"{self._read.id} takes no '{name}'.{suggestion(name, taken)}")
        for used in _names(template):
            if used not in known:
                raise DeclarationError(
                    f"{self._read.id} needs '{name}', and the write has no argument '{used}'. "
                    f"In the lookup's arguments, make it from: {', '.join(known)}."
                )

    async def ask(self, arguments: dict[str, Any]) -> Answer:
        sealed = self._write.parameters.sealed(arguments)
        try:
            filled = {name: _filled(each, sealed) for name, each in self._templates.items()}
            call = self._read.call(filled)
        except (LookupError, TypeError, AttributeError, ValueError, Invalid) as error:
            raise ToolError(f"These arguments give no call of {self._read.id}: {error}") from None
        return await self._write.service.ask(call, min(self._write.timeout, LONGEST_SECONDS))

    def body_of(self, answer: Answer) -> Any:
        """A failure is not quoted: the model is told of it, and no label would mark the session."""
        if not answer.is_success:
            message = f"{self._read.id} answered {status_in_words(answer.status)}."
            raise self._write.service.failure_of_read(answer, message)
        if not isinstance(answer.body, dict | list):
            raise ToolError(f"{self._read.id} gave no JSON object or list that can be read.")
        return answer.body

    def field(self, body: Any, name: str) -> Any:
        for key in name.split("."):
            if not isinstance(body, dict) or key not in body:
                raise ToolError(f"The answer of {self._read.id} has no field '{name}'.")
            body = body[key]
        return body


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return as_text(value)


def _filled(template: str, arguments: dict[str, Any]) -> str:
    return _Formatter().vformat(template, (), arguments)


def _names(template: str) -> Iterator[str]:
    try:
        fields = [part[1] for part in _Formatter().parse(template) if part[1] is not None]
    except ValueError as error:
        raise DeclarationError(f"The template '{template}' is malformed: {error}.") from None
    return (re.split(r"[.\[]", field)[0] for field in fields)
