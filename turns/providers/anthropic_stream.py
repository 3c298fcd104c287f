"""Assembles a reply from the Messages API's raw events."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from turns.providers.assembly import Assembly, as_written, count_in
from turns.providers.interface import Block, ModelRequest, Usage

GROWING_FIELDS = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "input_json_delta": ("partial_json", "input"),
}
"""For each type of delta: its own field, and the block's."""


class StreamedReply(Assembly):
    def __init__(self, request: ModelRequest, on_text: Callable[[str], None]) -> None:
        super().__init__(request, on_text)
        self._blocks: dict[int, Block] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)
        self._reason: str | None = None
        self._is_whole = False

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self.model = str(event["message"].get("model") or "")
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._start(int(event["index"]), dict(event["content_block"]))
            case "content_block_delta":
                self._grow(event["index"], event["delta"])
            case "message_delta":
                self._reason = event["delta"].get("stop_reason") or self._reason
                details = event["delta"].get("stop_details") or {}
                self.explanation = str(details.get("explanation") or self.explanation)
                self._count(event.get("usage"))
            case "message_stop":
                self._is_whole = True

    def stop_reason(self) -> str | None:
        return str(self._reason) if self._is_whole and self._reason else None

    def blocks(self) -> list[Block]:
        blocks = {index: dict(block) for index, block in sorted(self._blocks.items())}
        for (index, field), pieces in self._pieces.items():
            if field != "input":
                blocks[index][field] = "".join([blocks[index].get(field, ""), *pieces])
            elif blocks[index]["type"] == "tool_use":
                blocks[index][field] = "".join(pieces) or blocks[index][field]
        return list(blocks.values())

    def counted(self) -> Usage:
        read = self._counts["cache_read_input_tokens"]
        written = self._counts["cache_creation_input_tokens"]
        prompt = self._counts["input_tokens"] + read + written
        return Usage(prompt, self._counts["output_tokens"], read, written)

    def _start(self, index: int, block: Block) -> None:
        if index in self._blocks:  # Two calls would run together into one.
            raise ValueError(f"Block {index} began twice.")
        if block["type"] == "tool_use":
            block["input"] = as_written(block.get("input"))
        elif block["type"] in ("text", "thinking"):
            block[block["type"]] = str(block.get(block["type"]) or "")
        self._blocks[index] = block

    def _grow(self, index: int, delta: dict[str, Any]) -> None:
        block = self._blocks[index]
        if fields := GROWING_FIELDS.get(delta["type"]):
            if not isinstance(piece := delta[fields[0]], str):
                raise TypeError(f"A {delta['type']} holds no text.")
            self._pieces[index, fields[1]].append(piece)
            if fields[1] == "text":
                self._on_text(piece)
        elif delta["type"] == "signature_delta":
            block["signature"] = delta["signature"]
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]

    def _count(self, usage: dict[str, Any] | None) -> None:
        """Later figures are running totals, and an absent one keeps its earlier value."""
        for name in usage or ():
            self._counts[name] = count_in(usage, name) or self._counts[name]
