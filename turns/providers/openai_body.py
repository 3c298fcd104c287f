"""A request as Chat Completions takes it. Importing this loads no SDK."""

import json
import re
from collections.abc import Iterator
from typing import Any

from turns.providers.access import model_settings
from turns.providers.interface import Block, Message, ModelRequest
from turns.providers.schemas import Grammar

OPENAI_MODEL = re.compile(r"(ft:)?(gpt-(?!oss)|o\d|chatgpt-|codex-)")


def body(request: ModelRequest) -> dict[str, Any]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    options = {
        "tools": list(map(_tool, request.tools)),
        "response_format": _response_format(request),
        "reasoning_effort": request.thinking == "disabled" and "none",
    }
    return {
        "model": request.model.partition("/")[2],
        _max_tokens_field(request.model): request.max_output_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
        "messages": [*system, *(each for message in request.messages for each in _said(message))],
        **{name: value for name, value in options.items() if value},
    }


def _max_tokens_field(model: str) -> str:
    """OpenAI's reasoning models refuse the old name, and other servers ignore the new one."""
    is_openais = OPENAI_MODEL.match(model.rpartition("/")[2])
    usual = "max_completion_tokens" if is_openais else "max_tokens"
    return model_settings(model).max_tokens_field or usual


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    named = {"name": tool["name"], "description": tool["description"]}
    return {"type": "function", "function": {**named, "parameters": tool["input_schema"]}}


def _response_format(request: ModelRequest) -> dict[str, Any] | None:
    """Never beside tools: on most servers the grammar binds every reply, so none could call."""
    grammar = Grammar(None if request.tools else request.schema, require_nullable=True)
    if grammar.schema is None:
        return None
    described = {"name": "answer", "strict": grammar.requires_all, "schema": grammar.schema}
    return {"type": "json_schema", "json_schema": described}


def _said(message: Message) -> Iterator[dict[str, Any]]:
    blocks = message["content"]
    if message["role"] == "assistant":
        yield from _reply(blocks)
        return
    for result in _of_type("tool_result", blocks):
        content = result.get("content", "")
        text = content if isinstance(content, str) else _words(content)
        yield {"role": "tool", "tool_call_id": result["tool_use_id"], "content": text}
    if any("source" in block for block in blocks):
        parts = [_part(block) for block in blocks if block["type"] != "tool_result"]
        yield {"role": "user", "content": parts}
    elif words := _words(blocks):  # A plain string, which every chat template takes.
        yield {"role": "user", "content": words}


def _reply(blocks: list[Block]) -> Iterator[dict[str, Any]]:
    reply: dict[str, Any] = {"role": "assistant", "content": _words(blocks) or None}
    if calls := list(map(_call, _of_type("tool_use", blocks))):
        reply["tool_calls"] = calls
        # Servers want the reasoning behind a call back, each in the field that it came in.
        for thinking in _of_type("thinking", blocks):
            if thinking.get("field"):
                reply[thinking["field"]] = thinking["thinking"]
            for call, extra in zip(calls, thinking.get("extras", ()), strict=False):
                call |= {"extra_content": extra} if extra else {}
    if calls or reply["content"]:
        yield reply


def _call(block: Block) -> dict[str, Any]:
    function = {"name": block["name"], "arguments": json.dumps(block["input"], ensure_ascii=False)}
    return {"id": block["id"], "type": "function", "function": function}


def _part(block: Block) -> dict[str, Any]:
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    url = f"data:{block['source']['media_type']};base64,{block['source']['data']}"
    if block["type"] == "image":
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": "attachment.pdf", "file_data": url}}


def _words(blocks: list[Block]) -> str:
    return "\n\n".join([block["text"] for block in blocks if block["type"] == "text"])


def _of_type(kind: str, blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block["type"] == kind]
