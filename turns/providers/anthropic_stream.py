"""Assembles a reply from the Messages API's raw events.

The SDK's own helper parses a call's JSON as it grows and accepts a stream that ends early, which
can turn 1000 into 10. We keep the text as written, and accept only a stream that says it is whole.
"""

import json
from collections.abc import Callable
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.text import encodable, storable
from turns.providers.interface import Block, ModelError, ProposedCall, Reply, Usage

FINAL = {"end_turn", "stop_sequence"}
CONTINUED = {"tool_use", "pause_turn"}
UNUSABLE = {
    "max_tokens": (
        "output_limit",
        "The reply was cut off at its length limit. Raise the model's max_output_tokens and retry.",
    ),
    "refusal": ("refusal", "The model declined to answer. Reword the request."),
    "model_context_window_exceeded": (
        "context_full",
        "The conversation filled the model's window. Start a new one.",
    ),
    "schema_enforcement_failed": ("malformed_reply", "The reply did not match its schema."),
}
GROWING_FIELDS = {"text_delta": "text", "thinking_delta": "thinking"}


class StreamedReply:
    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._blocks: dict[int, Block] = {}
        self._inputs: dict[int, str] = {}
        self._usage: dict[str, Any] = {}
        self._stop_reason: str | None = None
        self._is_whole = False

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                self._grow(event["index"], event["delta"])
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason")
                self._count(event.get("usage"))
            case "message_stop":
                self._is_whole = True

    def finish(self) -> Reply:
        usage, reason = self._total(), self._stop_reason
        if not self._is_whole or reason is None:
            billed = usage if self._usage else None
            raise ModelError("cut_stream", "The reply ended early.", retryable=True, usage=billed)
        if reason not in FINAL | CONTINUED:
            unknown = ("unknown_stop", f"The model stopped for an unknown reason: {reason!r}.")
            code, message = UNUSABLE.get(reason, unknown)
            raise ModelError(code, message, retryable=code == "malformed_reply", usage=usage)
        blocks, calls = [], []
        for index, block in sorted(self._blocks.items()):
            if block["type"] == "tool_use":
                if reason != "tool_use":
                    continue  # Only a reply that stopped in order to call may call.
                text = self._inputs.get(index) or json.dumps(block.get("input", {}))
                calls.append(ProposedCall(str(block.get("name")), _storable_json(text)))
                block = {**block, "input": _as_object(text)}
            blocks.append(block)
        return Reply(blocks, calls, not calls and reason != "pause_turn", reason, usage)

    def _grow(self, index: int, delta: dict[str, Any]) -> None:
        block = self._blocks[index]
        if field := GROWING_FIELDS.get(delta["type"]):
            block[field] = block.get(field, "") + delta[field]
            if field == "text":
                self._on_text(delta["text"])
        elif delta["type"] == "input_json_delta":
            self._inputs[index] = self._inputs.get(index, "") + delta["partial_json"]
        elif delta["type"] == "signature_delta":
            block["signature"] = delta["signature"]
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]

    def _count(self, usage: dict[str, Any] | None) -> None:
        """Later figures are running totals, and an absent one keeps its earlier value."""
        self._usage |= {
            name: count for name, count in (usage or {}).items() if isinstance(count, int)
        }

    def _total(self) -> Usage:
        read = self._usage.get("cache_read_input_tokens", 0)
        written = self._usage.get("cache_creation_input_tokens", 0)
        prompt = self._usage.get("input_tokens", 0) + read + written
        return Usage(prompt, self._usage.get("output_tokens", 0), read, written)


def _storable_json(text: str) -> str:
    """Escape what a column refuses. Replacing it would turn a broken call into a different one."""
    if storable(text) == text:
        return text
    return "".join(each if storable(each) == each else f"\\u{ord(each):04x}" for each in text)


def _as_object(text: str) -> dict[str, Any]:
    """The call as history may show it. The service takes back nothing but a valid object."""
    try:
        is_object = isinstance(canonical.loads(text), dict)
        return dict(json.loads(encodable(text), parse_float=_finite)) if is_object else {}
    except Invalid:
        return {}


def _finite(text: str) -> float | str:
    number = float(text)
    return number if number - number == 0 else text
