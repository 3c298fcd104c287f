"""For a service without an OpenAPI file: the caller names the path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tools.base.errors import Invalid
from tools.declaration.schemas import Schema
from tools.toolkits.http.calls import JSON, Call, Style, require_sent
from tools.toolkits.http.paths import checked_path

PLAIN = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
PATH = {"type": "string", "description": "Below the service's address, like /orders/1042."}
QUERY = {
    "type": "object",
    "description": "The query's parameters. A list repeats its name.",
    "additionalProperties": {"anyOf": [*PLAIN, {"type": "array", "items": {"anyOf": PLAIN}}]},
}
BODY = {"description": "Sent as JSON."}


@dataclass(frozen=True)
class AnyPath:
    methods: Sequence[str] = ()
    """Without any, it only gets."""

    @property
    def schema(self) -> Schema:
        if not self.methods:
            return {"properties": {"path": PATH, "query": QUERY}, "required": ["path"]}
        method = {"type": "string", "enum": sorted(set(self.methods))}
        properties = {"method": method, "path": PATH, "query": QUERY, "body": BODY}
        return {"properties": properties, "required": ["method", "path"]}

    def call(self, arguments: dict[str, Any]) -> Call:
        try:
            path = checked_path(arguments["path"])
        except ValueError as error:
            raise Invalid.field("path", str(error)) from None
        named = arguments.get("query", {}).items()
        parts = [Style().pairs(name, value) for name, value in named]
        for pairs in parts if self.methods else ():
            require_sent("query", pairs)
        query = [pair for pairs in parts for pair in pairs]
        body = arguments.get("body")
        return Call(arguments.get("method", "GET"), path, query, "" if body is None else JSON, body)
