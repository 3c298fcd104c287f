"""What assembling a streamed reply takes, whichever API it came through.

The SDKs' own helpers parse a call's JSON as it grows and accept a stream that ends early, which
can turn 1000 into 10. We keep the text as written, and accept only a stream that says it is whole.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.text import encodable, shorten, storable
from turns.providers.estimates import PICTURE_TOKENS, estimate
from turns.providers.failures import SHORTEN, malformed
from turns.providers.interface import (
    CONTEXT_FULL,
    Block,
    ModelError,
    ModelRequest,
    ProposedCall,
    Reply,
    Usage,
)
from turns.providers.windows import window_of

USABLE = {"end_turn", "stop_sequence", "tool_use", "pause_turn"}
UNUSABLE = {
    "max_tokens": (
        "output_limit",
        "The reply was cut off at its length limit. Raise the model's max_output_tokens and retry.",
    ),
    "refusal": ("refusal", "The model declined to answer. Reword the request."),
    "model_context_window_exceeded": (
        CONTEXT_FULL,
        f"The conversation filled the model's window. {SHORTEN}",
    ),
    "schema_enforcement_failed": ("malformed_reply", "The reply did not match its schema."),
    "error": ("provider_unavailable", "The provider gave up in mid-reply."),
}
WORTH_A_RETRY = {"schema_enforcement_failed", "error"}
MOST_QUOTINGS = 3


class Assembly(ABC):
    """A subclass reads its API's events, and gives what they said in the Messages API's terms."""

    def __init__(self, request: ModelRequest, on_text: Callable[[str], None]) -> None:
        self._request, self._on_text = request, on_text
        self._has_begun = False
        self.model = ""
        self.explanation = ""
        """The provider's, for a refusal."""

    @abstractmethod
    def add(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def stop_reason(self) -> str | None:
        """None until the stream has said that it is whole."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The `input` of a tool_use is still the text that the model wrote."""

    @abstractmethod
    def counted(self) -> Usage:
        """As the provider reported it."""

    async def read(self, events: AsyncIterable[Any], content_type: str) -> Reply:
        async for event in events:
            self._has_begun = True
            self.add(event)
        if not self._has_begun and "event-stream" not in content_type:
            raise malformed(f"It was no stream of events, but {shorten(content_type, 60)!r}.")
        return self._finish()

    @contextmanager
    def billing(self) -> Iterator[None]:
        """A reply that began is paid for, however it ends."""
        try:
            yield
        except ModelError as error:
            error.usage = self._usage() if self._has_begun else None
            raise

    def _finish(self) -> Reply:
        if (reason := self.stop_reason()) is None:
            raise ModelError("cut_stream", "The reply ended early.", retryable=True)
        if reason not in USABLE:
            raise self._unusable(reason)
        blocks, calls = [], []
        for block in self.blocks():
            if block["type"] == "tool_use":
                if reason != "tool_use":
                    continue  # Only a reply that stopped in order to call may call.
                text = _unquoted(block["input"])
                calls.append(ProposedCall(str(block.get("name")), _storable_json(text)))
                block = {**block, "input": _as_object(text)}
            blocks.append(block)
        is_final = not calls and reason != "pause_turn"
        model = shorten(storable(self.model), 200)
        return Reply(blocks, calls, is_final, reason, self._usage(), model)

    def _unusable(self, reason: str) -> ModelError:
        if reason == "max_tokens" and self._filled_the_window():
            reason = "model_context_window_exceeded"
        unknown = f"The model stopped for an unknown reason: {shorten(reason, 100)!r}."
        code, message = UNUSABLE.get(reason, ("unknown_stop", unknown))
        message = f"{message} {shorten(storable(self.explanation), 500)}".strip()
        return ModelError(code, message, retryable=reason in WORTH_A_RETRY)

    def _filled_the_window(self) -> bool:
        """Local servers give one reason for the end of the window and for the reply's own limit."""
        usage, request = self.counted(), self._request
        is_full = usage.input_tokens + usage.output_tokens >= window_of(request.model).tokens - 1
        return is_full and usage.output_tokens < request.max_output_tokens

    def _usage(self) -> Usage:
        """No prompt and no reply is free, so a count of zero is one that was left out."""
        usage = self.counted()
        if not usage.input_tokens:
            usage = replace(usage, input_tokens=_prompt_tokens(self._request), is_estimated=True)
        if not usage.output_tokens and (blocks := self.blocks()):
            usage = replace(usage, output_tokens=estimate(blocks), is_estimated=True)
        return usage


def count_in(usage: object, name: str) -> int:
    """Zero for anything that is no count."""
    count = usage.get(name) if isinstance(usage, dict) else None
    return int(count) if isinstance(count, int | float) and 0 < count < 10**8 else 0


def as_written(arguments: object) -> str:
    """Some servers send an object where the API has its text."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _prompt_tokens(request: ModelRequest) -> int:
    blocks = [block for message in request.messages for block in message["content"]]
    words = [block for block in blocks if "source" not in block]
    files = len(blocks) - len(words)
    return estimate([request.system, request.tools, words]) + files * PICTURE_TOKENS


def _unquoted(text: str) -> str:
    """Local models write nothing for no arguments, and encode an object twice."""
    if not text.strip():
        return "{}"
    inner = text
    for _ in range(MOST_QUOTINGS):
        try:
            inner = json.loads(inner) if inner.lstrip().startswith('"') else inner
        except ValueError:
            break
    return inner if inner.lstrip().startswith("{") else text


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
