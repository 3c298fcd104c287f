"""Tools that only the coding playbook may call, as they believe what it tells them."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.declaration.registry import loaded_tools
from tools.declaration.tool import AnyTool, Callee
from turns.coding.job import NAME, SOURCE
from turns.workspaces.opening import turn_of


class _Guarded(Callee):
    def bind(self, context: ToolContext, arguments: Mapping[str, Any]) -> Callable[[], Any]:
        call = super().bind(context, arguments)

        def guarded() -> Any:
            agent = turn_of(context).version.agent
            if (agent.name, agent.source) != (NAME, SOURCE):
                raise ToolError("Only the coding agent can use this tool.")
            return call()

        return guarded


def reserve(tools: Iterable[AnyTool]) -> None:
    """Until the loaded tools are next cleared."""
    loaded_tools.reserved = {each.name: _guarded(each) for each in tools}


def _guarded(tool: AnyTool) -> AnyTool:
    guarded = copy.copy(tool)
    guarded.callee = _Guarded(tool.function)
    if tool.facts_hook:
        guarded.facts_hook = _Guarded(tool.facts_hook.function)
    return guarded
