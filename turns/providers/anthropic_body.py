"""A request as the Messages API takes it. Importing this loads no SDK."""

from typing import Any

from turns.providers.interface import Block, Message, ModelRequest
from turns.providers.schemas import Grammar


def body(request: ModelRequest) -> dict[str, Any]:
    schema = Grammar(request.schema).schema
    options = {
        "system": request.system,
        "tools": request.tools,
        "messages": list(map(_without_foreign_thinking, request.messages)),
        "thinking": request.thinking and {"type": request.thinking},
        "output_config": schema and {"format": {"type": "json_schema", "schema": schema}},
    }
    return {
        "model": request.model.partition("/")[2],
        "max_tokens": request.max_output_tokens,
        "cache_control": {"type": "ephemeral"},
        "stream": True,
        **{name: value for name, value in options.items() if value},
    }


def _without_foreign_thinking(message: Message) -> Message:
    """The service takes back only thinking that it signed."""
    if not any(map(_is_unsigned, message["content"])):
        return message
    return {**message, "content": [each for each in message["content"] if not _is_unsigned(each)]}


def _is_unsigned(block: Block) -> bool:
    return block["type"] == "thinking" and "signature" not in block
