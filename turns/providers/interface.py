"""What passes between the model planner and a provider. Blocks follow the Messages API."""

from dataclasses import dataclass
from typing import Any

Block = dict[str, Any]
Message = dict[str, Any]

CONTEXT_FULL = "context_full"
"""The engine answers this error with a compaction."""
SCHEMA_REFUSED = "schema_refused"
"""The engine answers this one by asking again, with the schema only in words."""
ABOUT_THIS_REQUEST = ("refusal", "output_limit")
INVALID_OUTPUT = "invalid_output"
CATCHABLE = (*ABOUT_THIS_REQUEST, INVALID_OUTPUT)
"""A playbook may catch these and go another way. A missing key is for an operator to mend."""
OUTAGES = ("provider_unavailable", "provider_unreachable", "rate_limited", "timeout")
"""The engine answers these with the fallback model."""


@dataclass(frozen=True)
class ModelRequest:
    model: str
    """provider/model"""
    system: str
    tools: list[dict[str, Any]]
    messages: list[Message]
    """Of text, image, document, tool_use, tool_result and thinking blocks."""
    max_output_tokens: int = 16_000
    thinking: str | None = None
    schema: dict[str, Any] | None = None
    """For the provider to enforce, if it can. `system` already asks for it in words."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """All of the prompt, cached or not."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    is_estimated: bool = False
    """The provider left out a count, so it was worked out from the size of the text."""


@dataclass(frozen=True)
class ProposedCall:
    tool: str
    arguments_text: str
    """As the model wrote it, which may not be JSON. An object quoted as a string is unquoted."""


@dataclass(frozen=True)
class Reply:
    """A whole reply. `calls` are its tool_use blocks, in order."""

    blocks: list[Block]
    calls: list[ProposedCall]
    is_final: bool
    stop_reason: str
    usage: Usage
    model: str = ""
    """The provider's own name for the model that answered."""


class ModelError(Exception):
    """No usable reply. It says what to do, and carries the usage of one that was still billed."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after: object = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.retryable = code, retryable
        self.retry_after, self.usage = retry_after, usage
