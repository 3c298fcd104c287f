"""Chat Completions, as a scripted model speaks it. Each event of a reply becomes its chunks."""

import json
from collections.abc import Iterator
from typing import Any

from agentops.testing.messages_api import Event
from agentops.testing.replies import Failure

FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}
PARTS = {"text", "image_url", "file"}
LONGEST_ID = 40


class ChatCompletions:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self._seen: dict[str, Any] = {}
        self._calls = 0

    def fault(self) -> str:
        """Why the real service would refuse the request, or nothing."""
        request = self.request
        if "max_tokens" in request and "max_completion_tokens" in request:
            return "Set max_tokens or max_completion_tokens, not both."
        if request.get("tools") == []:
            return "The list of tools is empty."
        described = request.get("response_format", {}).get("json_schema", {})
        if described.get("strict") and not _is_strict(described["schema"]):
            return "Invalid schema for response_format: an object is open, or a field optional."
        faults = map(_fault_in_message, request["messages"])
        return next(filter(None, faults), "") or _fault_in_calls(request["messages"])

    def error(self, failure: Failure) -> Event:
        code = failure.details.get("error_code")
        return {"error": {"message": failure.message, "type": failure.type, "code": code}}

    def translate(self, event: Event) -> Iterator[Event | str]:
        match event["type"]:
            case "message_start":
                self._seen = {"model": event["message"]["model"], **event["message"]["usage"]}
                yield self._chunk({"role": "assistant", "content": ""})
            case "content_block_start" if event["content_block"]["type"] == "tool_use":
                block, self._calls = event["content_block"], self._calls + 1
                function = {"name": block["name"], "arguments": ""}
                yield self._call(id=block["id"], type="function", function=function)
            case "content_block_delta":
                yield from self._grown(event["delta"])
            case "message_delta":
                self._seen |= event["delta"] | event["usage"]
            case "message_stop":
                yield from self._ending()

    def frame(self, event: Event) -> str:
        return f"data: {json.dumps(event)}\n\n"

    def _grown(self, delta: Event) -> Iterator[Event]:
        if "text" in delta:
            yield self._chunk({"content": delta["text"]})
        elif "thinking" in delta:
            yield self._chunk({"reasoning_content": delta["thinking"]})
        elif "partial_json" in delta:
            yield self._call(function={"arguments": delta["partial_json"]})

    def _ending(self) -> Iterator[Event | str]:
        seen = self._seen
        yield self._chunk({}, FINISH_REASONS.get(seen["stop_reason"], seen["stop_reason"]))
        if self.request.get("stream_options", {}).get("include_usage"):
            prompt = seen["input_tokens"] + seen["cache_read_input_tokens"]
            usage = {
                "prompt_tokens": prompt,
                "completion_tokens": seen["output_tokens"],
                "total_tokens": prompt + seen["output_tokens"],
                "prompt_tokens_details": {"cached_tokens": seen["cache_read_input_tokens"]},
            }
            yield {**self._chunk({}), "choices": [], "usage": usage}
        yield "data: [DONE]\n\n"

    def _call(self, **part: object) -> Event:
        return self._chunk({"tool_calls": [{"index": self._calls - 1, **part}]})

    def _chunk(self, delta: Event, finish_reason: str | None = None) -> Event:
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0}
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**head, "model": self._seen["model"], "choices": [choice]}


def _fault_in_message(message: dict[str, Any]) -> str:
    content, calls = message.get("content"), message.get("tool_calls")
    if message["role"] not in ("system", "developer", "user", "assistant", "tool"):
        return "A message has an unknown role."
    if calls == [] or not (content or calls or (message["role"], content) == ("tool", "")):
        return "A message or its list of tool_calls is empty."
    if isinstance(content, list) and any(part["type"] not in PARTS for part in content):
        return "A part of a message has an unknown type."
    if not all(isinstance(each["function"]["arguments"], str) for each in calls or ()):
        return "The arguments of a call must be a string."
    return ""


def _fault_in_calls(messages: list[dict[str, Any]]) -> str:
    unanswered: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "A tool message must answer a call of the message before it."
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        unanswered = [each["id"] for each in message.get("tool_calls", ())]
        if len({each for each in unanswered if 0 < len(each) <= LONGEST_ID}) < len(unanswered):
            return f"The ids of tool_calls must be unique, of 1 to {LONGEST_ID} characters."
    return "Each of the tool_calls needs a tool message right after it." if unanswered else ""


def _is_strict(schema: dict[str, Any]) -> bool:
    named = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False
    if schema.get("type") == "object" and not (is_closed and {*named} == {*schema["required"]}):
        return False
    items = [schema["items"]] if "items" in schema else []
    return all(map(_is_strict, [*named.values(), *schema.get("anyOf", ()), *items]))
