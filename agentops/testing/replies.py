"""What a scripted model can answer, and how that goes over the wire of the Messages API."""

import json
import secrets
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Block = dict[str, Any]
PIECE = 8


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def thinking(thoughts: str, signature: str = "signed") -> Block:
    return {"type": "thinking", "thinking": thoughts, "signature": signature}


def call(tool: str, arguments: dict[str, Any] | str, *, id: str | None = None) -> Block:
    """A tool call. Arguments given as a string are sent as they are, even if they are not JSON."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call_id = f"toolu_{secrets.token_hex(8)}" if id is None else id
    return {"type": "tool_use", "id": call_id, "name": tool, "input": written}


@dataclass(frozen=True)
class Failure:
    """An error response, or the error event that breaks a stream."""

    status: int = 529
    type: str = "overloaded_error"
    message: str = "Overloaded"
    headers: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def body(self) -> dict[str, Any]:
        error = {"type": self.type, "message": self.message, "details": self.details}
        return {"type": "error", "error": error}


@dataclass(frozen=True)
class Reply:
    blocks: Sequence[Block]
    stop_reason: str = ""
    """By default `tool_use` if there is a call, else `end_turn`."""
    input_tokens: int = 100
    output_tokens: int = 20
    cached_tokens: int = 0
    breaks_after: int | None = None
    """End the stream after this many events, in silence or with `error`."""
    error: Failure | None = None
    hold: threading.Event | None = None
    """Send the content, and the end of the message only once this is set."""
    model: str = ""
    """Who answers. By default, the model that was asked for."""
    verbatim: Sequence[dict[str, Any] | str] | None = None
    """Send these events in place of all else, to stage a server's quirk. A string is sent raw."""

    def events(self, model: str) -> Iterator[dict[str, Any]]:
        usage = {
            "input_tokens": self.input_tokens,
            "cache_read_input_tokens": self.cached_tokens,
            "output_tokens": 1,
        }
        message: Block = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        message |= {"model": self.model or model, "usage": usage}
        yield {"type": "message_start", "message": message}
        for index, block in enumerate(self.blocks):
            start, deltas = _streamed(block)
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        has_calls = any(block["type"] == "tool_use" for block in self.blocks)
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": self.stop_reason or ("tool_use" if has_calls else "end_turn")},
            "usage": {"output_tokens": self.output_tokens},
        }
        yield {"type": "message_stop"}


def _streamed(block: Block) -> tuple[Block, list[dict[str, str]]]:
    match block["type"]:
        case "text":
            return {**block, "text": ""}, _deltas("text_delta", "text", block["text"])
        case "tool_use":
            deltas = _deltas("input_json_delta", "partial_json", block["input"])
            return {**block, "input": {}}, deltas
        case "thinking":
            signature = {"type": "signature_delta", "signature": block["signature"]}
            deltas = _deltas("thinking_delta", "thinking", block["thinking"])
            return {**block, "thinking": "", "signature": ""}, [*deltas, signature]
        case _:
            return block, []


def _deltas(kind: str, name: str, whole: str) -> list[dict[str, str]]:
    size = max(PIECE, len(whole) // 200)
    return [{"type": kind, name: whole[at : at + size]} for at in range(0, len(whole), size)]
