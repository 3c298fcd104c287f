"""A request as the Messages API takes it. Importing this loads no SDK."""

from typing import Any

from turns.providers.interface import ModelRequest


def body(request: ModelRequest) -> dict[str, Any]:
    options = {
        "system": request.system,
        "tools": request.tools,
        "messages": request.messages,
        "thinking": request.thinking and {"type": request.thinking},
    }
    return {
        "model": request.model.partition("/")[2],
        "max_tokens": request.max_output_tokens,
        "cache_control": {"type": "ephemeral"},
        "stream": True,
        **{name: value for name, value in options.items() if value},
    }
