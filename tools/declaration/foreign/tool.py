import functools
from collections.abc import Callable, Mapping
from typing import Any

from tools.declaration.context import ToolContext
from tools.declaration.foreign.parameters import SchemaParameters
from tools.declaration.parameters import Parameters
from tools.declaration.schemas import Schema
from tools.declaration.tool import Callee, Tool

Handler = Callable[[ToolContext, dict[str, Any]], Any]


class _WholeCallee(Callee):
    """It takes the context, and then all the arguments as one dict."""

    def __init__(self, function: Handler) -> None:
        super().__init__(function)
        self.parameters = []

    def bind(self, context: ToolContext, arguments: Mapping[str, Any]) -> Callable[[], Any]:
        return functools.partial(self.function, context, dict(arguments))


class ForeignTool(Tool[..., Any]):
    """Its function and its hooks are each a `Handler`. Its version covers its description too."""

    callee_type = _WholeCallee

    def __init__(self, function: Handler, *, schema: Schema, **options: Any) -> None:
        self._schema = schema
        super().__init__(function, direct=False, **options)

    def _declared_parameters(self) -> Parameters:
        return SchemaParameters(self.name, self._schema)

    def _versioned(self) -> list[object]:
        return [*super()._versioned(), self.description]
