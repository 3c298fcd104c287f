"""One request, put together in a form that any provider will accept."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from turns.context.attachments import KINDS
from turns.context.entries import Entry, text_block
from turns.providers.interface import Block, Message

CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
THINKING = {"thinking", "redacted_thinking"}
NO_PARTS = "0" * 64


def hashed(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()


class Prompt:
    """Only ever appended to, which keeps thinking blocks and the provider's cache valid."""

    def __init__(self, model: str, system: str, tools: list[dict[str, Any]]) -> None:
        self.model, self.system, self.tools = model, system, tools
        self.head_text = json.dumps({"model": model, "system": system, "tools": tools})
        self.head_digest = hashed(self.head_text)
        self.parts: list[Message] = []
        self.lines: list[str] = []
        """Each part as JSON."""
        self.marks = [NO_PARTS]
        """The digest of its first so many parts."""
        self._call_ids: set[str] = set()

    @property
    def prefix(self) -> str:
        """A digest of all that the next reply will follow."""
        return hashed(self.head_digest, self.marks[-1])

    def add(self, role: str, blocks: list[Block]) -> None:
        if blocks:
            self.parts.append({"role": role, "content": blocks})
            self.lines.append(json.dumps(self.parts[-1]))
            self.marks.append(hashed(self.marks[-1], self.lines[-1]))

    def add_entry(self, entry: Entry, *, reads: Collection[str]) -> None:
        # Thinking is signed over all that came before it. After a new prompt, say, it is void.
        keeps_thinking = entry.prefix == self.prefix
        is_its_own = entry.model == self.model
        spare_ids, ids = iter(entry.call_ids), []
        for message in entry.messages:
            blocks = []
            for block in message["content"]:
                if block["type"] == "tool_use":
                    ids.append(self._unique_id(block.get("id"), next(spare_ids, "")))
                    block = {**block, "id": ids[-1], "name": _valid_name(block)}
                elif block["type"] == "tool_result":
                    block = {**block, "tool_use_id": ids.pop(0)}
                elif block["type"] in KINDS and KINDS[block["type"]] not in reads:
                    block = text_block("(You cannot read this kind of file.)")
                is_unsigned = block["type"] == "thinking" and not block.get("signature")
                if keeps_thinking or block["type"] not in THINKING or (is_unsigned and is_its_own):
                    blocks.append(block)
            if any(block["type"] not in THINKING for block in blocks):
                self.add(message["role"], blocks)

    def _unique_id(self, given: object, spare: str) -> str:
        """Models reuse ids and send empty ones. Services refuse to take those back."""
        usable = isinstance(given, str) and CALL_ID.fullmatch(given) and given not in self._call_ids
        chosen = str(given) if usable else spare or f"call_seeded_{len(self._call_ids)}"
        self._call_ids.add(chosen)
        return chosen


def joined(parts: Sequence[Message], change: Callable[[Block], Block] = dict) -> list[Message]:
    """Neighbours with the same role become one message, as some chat templates demand."""
    messages: list[Message] = []
    for part in parts:
        blocks = list(map(change, part["content"]))
        if messages and messages[-1]["role"] == part["role"]:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": part["role"], "content": blocks})
    return messages


def _valid_name(block: Block) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(block.get("name")))[:64] or "unnamed"
