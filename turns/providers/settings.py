"""The `[providers.*]` and `[models.*]` tables of agentops.toml."""

from decimal import Decimal
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from tools.base.limits import SettingsTable

DEFAULT_MODEL = "anthropic/claude-sonnet-5-5"
OFFICIAL_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
"""By API. A provider that is named after its API is served there, unless it is told otherwise."""


class ProviderSettings(SettingsTable):
    api: Literal["anthropic", "openai"] = "anthropic"
    base_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    api_key_file: str | None = None
    needs_key: bool | None = None
    """Unset, only a plain http:// server of one's own, which names no key, may do without."""
    timeout_seconds: float = Field(default=600, gt=0, le=86_400)

    @field_validator("base_url")
    @classmethod
    def _usable(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url := url.rstrip("/"))
        if not parts.hostname or parts.port == 0 or parts.query or parts.fragment:
            raise ValueError("Give a scheme, a host and any path, like http://127.0.0.1:11434/v1")
        for ending in ("/chat/completions", "/v1/messages"):
            if url.endswith(ending):
                raise ValueError(f"Leave out {ending}, which is added to each request")
        return url

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.api_key_env and self.api_key_file:
            raise ValueError("Set api_key_env or api_key_file, not both")
        if self.needs_key is False and (self.api_key_env or self.api_key_file):
            raise ValueError("With needs_key = false no key is sent, so name none")
        return self


class Prices(SettingsTable):
    """US dollars for a million tokens. Cache prices default to the input price."""

    input: Decimal = Field(ge=0, le=10_000)
    output: Decimal = Field(ge=0, le=10_000)
    cache_read: Decimal | None = Field(default=None, ge=0, le=10_000)
    cache_write: Decimal | None = Field(default=None, ge=0, le=10_000)


class ModelSettings(SettingsTable):
    max_output_tokens: PositiveInt = 16_000
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """What Chat Completions calls that limit. Unset, it follows from the model's name."""
    thinking: Literal["adaptive", "disabled"] | None = None
    prices: Prices | None = None
    context_window_tokens: int | None = Field(default=None, ge=1000, le=10**9)
    reserve_tokens: PositiveInt | None = None
    keep_recent_messages: NonNegativeInt = 8
    structured_output: bool = True
    reads: list[Literal["image", "pdf"]] = ["image", "pdf"]

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if (self.reserve_tokens or 0) >= (self.context_window_tokens or 10**9):
            raise ValueError("reserve_tokens must be less than context_window_tokens")
        return self
