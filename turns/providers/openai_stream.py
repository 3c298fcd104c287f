"""Assembles a reply from the chunks of Chat Completions, as many servers bend them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from turns.providers.assembly import Assembly, as_written, count_in
from turns.providers.interface import Block, ModelRequest, Usage

STOP_REASONS = {
    **dict.fromkeys(["stop", "eos", "eos_token"], "end_turn"),
    **dict.fromkeys(["tool_calls", "function_call"], "tool_use"),
    **dict.fromkeys(["abort", "insufficient_system_resource"], "error"),
    "length": "max_tokens",
    "model_length": "model_context_window_exceeded",
    "content_filter": "refusal",
}
REASONING_FIELDS = ("reasoning_content", "reasoning")


@dataclass
class _Call:
    id: str
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra: object = None
    """Gemini's signature of its thoughts, which it wants back."""
    may_repeat: "_Call | None" = None
    """The call before it, if neither an index nor an id tells the two apart."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def is_closed(self) -> bool:
        try:
            return self.text.rstrip()[-1:] in '}"' and json.loads(self.text) is not None
        except ValueError:
            return False

    @property
    def is_an_echo(self) -> bool:
        """Some servers end a call by sending its name, or all of it, once more."""
        earlier = self.may_repeat
        return earlier is not None and self.name == earlier.name and self.text in ("", earlier.text)


class StreamedReply(Assembly):
    def __init__(self, request: ModelRequest, on_text: Callable[[str], None]) -> None:
        super().__init__(request, on_text)
        self._text: list[str] = []
        self._thoughts: list[str] = []
        self._reasoning_field = ""
        self._calls: list[_Call] = []
        self._at_index: dict[object, _Call] = {}
        self._counts: dict[str, Any] = {}
        self._reason: str | None = None

    def add(self, event: dict[str, Any]) -> None:
        self.model = str(event.get("model") or self.model)
        self._counts = dict(event.get("usage") or self._counts)
        for choice in (event.get("choices") or [])[:1]:
            if self._grow(choice.get("delta") or {}):
                self._reason = None  # It went on, so an earlier reason was not the end.
            self._reason = choice.get("finish_reason") or self._reason

    def stop_reason(self) -> str | None:
        if self._reason is None:
            return None
        reason = STOP_REASONS.get(str(self._reason), str(self._reason))
        if self.explanation:
            return "refusal"
        return "tool_use" if reason == "end_turn" and self._calls else reason

    def blocks(self) -> list[Block]:
        calls = [each for each in self._calls if not each.is_an_echo]
        blocks = self._thinking(calls)
        if self._text:
            blocks.append({"type": "text", "text": "".join(self._text)})
        return blocks + [
            {"type": "tool_use", "id": each.id, "name": each.name, "input": each.text}
            for each in calls
        ]

    def counted(self) -> Usage:
        counts, details = self._counts, self._counts.get("prompt_tokens_details")
        prompt = count_in(counts, "prompt_tokens")
        read = count_in(details, "cached_tokens") or count_in(counts, "prompt_cache_hit_tokens")
        read = min(read, prompt)
        written = min(count_in(details, "cache_write_tokens"), prompt - read)
        # Some servers bill reasoning, but count it only in the total.
        rest = count_in(counts, "total_tokens") - prompt if prompt else 0
        return Usage(prompt, max(count_in(counts, "completion_tokens"), rest), read, written)

    def _thinking(self, calls: list[_Call]) -> list[Block]:
        """It has no signature, which tells the other adapter to leave it out."""
        block = {"type": "thinking", "thinking": "".join(self._thoughts)}
        if any(each.extra for each in calls):
            return [{**block, "field": self._reasoning_field, "extras": [c.extra for c in calls]}]
        return [{**block, "field": self._reasoning_field}] if self._thoughts else []

    def _grow(self, delta: dict[str, Any]) -> bool:
        """Return whether it added to the text or the calls."""
        for name in REASONING_FIELDS:
            if (thought := delta.get(name)) and isinstance(thought, str):
                self._reasoning_field = name
                self._thoughts.append(thought)
                break  # Some servers fill both alike.
        self.explanation += delta.get("refusal") or ""
        if text := _text_in(delta.get("content") or ""):
            self._text.append(text)
            self._on_text(text)
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        grown = [self._grow_call(each) for each in delta.get("tool_calls") or legacy]
        return bool(text) or any(grown)

    def _grow_call(self, part: dict[str, Any]) -> bool:
        function = part.get("function") or {}
        name, arguments = str(function.get("name") or ""), function.get("arguments")
        if not name and arguments in (None, "") and not part.get("id"):
            return False
        call = self._call_for(part.get("index"), str(part.get("id") or ""), name)
        if name != call.name:
            call.name += name
        call.extra = part.get("extra_content") or call.extra
        if arguments not in (None, ""):
            call.pieces.append(as_written(arguments))
        return bool(name or arguments)

    def _call_for(self, index: object, call_id: str, name: str) -> _Call:
        """An index may be missing or always 0, and an id missing, empty or always the same."""
        if index is None:
            latest_first = self._calls[::-1]
            named = (each for each in latest_first if call_id and each.id == call_id)
            call = next(named, latest_first[0] if latest_first else None)
        else:
            call = self._at_index.get(index)
        if call and not (name and call.name):
            call.id = call.id or call_id
            return call
        if call is None or (call_id and call.id and call_id != call.id):
            begun = _Call(call_id)
        elif call.is_closed or (index is None and name != call.name):
            begun = _Call(call_id, may_repeat=call)
        else:
            return call
        self._calls.append(begun)
        self._at_index[index] = begun
        return begun


def _text_in(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")
