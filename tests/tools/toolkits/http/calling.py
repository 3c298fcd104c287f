"""Calling a tool as the engine would, but with no database."""

import asyncio

from tools.declaration.context import ToolContext


def valid(tool, arguments):
    return tool.parameters.parse(tool.parameters.normalize(arguments))


def invoke(tool, /, *, attempt=1, hook=None, **arguments):
    context = ToolContext("session", "turn", "key-1", attempt)
    return asyncio.run((hook or tool.callee).bind(context, valid(tool, arguments))())
