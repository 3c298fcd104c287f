"""The Messages API, as a scripted model speaks it."""

import json
from collections.abc import Iterator
from typing import Any

from agentops.testing.replies import Block, Failure

Event = dict[str, Any]


class Messages:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request

    def fault(self) -> str:
        """Why the real service would refuse the request, or nothing."""
        unanswered: list[str] = []
        seen: set[str] = set()
        for message in self.request["messages"]:
            blocks = message["content"]
            if not blocks or any(
                each["type"] == "text" and not each["text"].strip() for each in blocks
            ):
                return "A message or a text block is empty."
            if any(each["type"] == "thinking" and "signature" not in each for each in blocks):
                return "A thinking block has no signature."
            answered = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
            if sorted(answered) != sorted(unanswered):
                return "Each tool_use needs exactly one tool_result, in the next message."
            unanswered = [each["id"] for each in blocks if each["type"] == "tool_use"]
            if "" in unanswered or len(set(unanswered) - seen) < len(unanswered):
                return "The ids of tool_use blocks must be unique, and not empty."
            seen.update(unanswered)
        return "The last tool_use has no tool_result." if unanswered else ""

    def error(self, failure: Failure) -> Event:
        return failure.body

    def translate(self, event: Event) -> Iterator[Event | str]:
        yield event

    def frame(self, event: Event) -> str:
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def results_in(message: dict[str, Any]) -> list[Block]:
    """A message's tool results. Those of Chat Completions are given in the same form."""
    content = message.get("content")
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}]
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if block["type"] == "tool_result"]
