"""A tool whose arguments become one request."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from tools.declaration.context import ToolContext
from tools.declaration.foreign.parameters import SchemaParameters
from tools.declaration.foreign.tool import ForeignTool
from tools.declaration.parameters import Parameters
from tools.declaration.schemas import Schema
from tools.previews.kinds import TablePreview
from tools.toolkits.http.calls import FORM, Endpoint, as_json, leaves
from tools.toolkits.http.service import Service


class RequestTool(ForeignTool):
    def __init__(self, service: Service, endpoint: Endpoint, **options: Any) -> None:
        self.service, self.endpoint = service, endpoint
        self.is_conditional = False
        """Whether its facts hold an ETag, on which the write depends."""
        super().__init__(self._send, schema=endpoint.schema, **options)
        self.preview(self._show)

    def _declared_parameters(self) -> Parameters:
        return _RequestParameters(self.name, self.endpoint)

    async def _send(self, ctx: ToolContext, arguments: dict[str, Any]) -> dict[str, Any]:
        call = self.endpoint.call(arguments)
        if self.writes:
            return await self.service.write(ctx, call, self.timeout, self._condition(ctx))
        return await self.service.read(call, self.timeout)

    def _condition(self, ctx: ToolContext) -> dict[str, str]:
        return {"If-Match": ctx.facts["ETag"]} if self.is_conditional else {}

    def _show(self, ctx: ToolContext, arguments: dict[str, Any]) -> TablePreview:
        # Sealed first: once a secret is escaped in a URL, nothing would recognise it.
        call = self.endpoint.call(self.parameters.sealed(arguments))
        settings = self.service.settings
        rows = [("Method", call.method), ("URL", settings.base_url + call.target)]
        rows += (settings.headers | self._condition(ctx)).items()
        if call.media_type:
            rows.append(("Content-Type", call.media_type))
        if call.media_type == FORM:
            rows += call.body
        elif call.media_type:
            rows += [(name, as_json(each)) for name, each in leaves("body", call.body, empty=True)]
        return TablePreview(rows, ("Part", "Value"), title=f"Request to {self.service.name}")


class _RequestParameters(SchemaParameters):
    """Arguments are valid only if they make a request, so no reviewer is asked about others."""

    def __init__(self, owner: str, endpoint: Endpoint) -> None:
        super().__init__(owner, endpoint.schema)
        self._endpoint = endpoint

    def parse(self, text: str) -> dict[str, Any]:
        arguments = super().parse(text)
        self._endpoint.call(arguments)
        return arguments

    def _coerced(self, value: Any, declared: Sequence[Schema]) -> Any:
        """We write the JSON ourselves, so a number may have more digits than a float holds."""
        value = super()._coerced(value, declared)
        types = {each.get("type") for each in declared} - {"null"}
        if isinstance(value, float) and value.is_integer() and types == {"integer"}:
            return int(Decimal(str(value)))  # To JSON Schema 7.0 is one. To a service it is not.
        if isinstance(value, str) and types == {"number"}:
            with suppress(Invalid):
                if isinstance(number := canonical.loads(value), Decimal):
                    return number
        return value
