"""The `[providers.*]` and `[models.*]` tables of agentops.toml."""

from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from tools.base.limits import SettingsTable


class ProviderSettings(SettingsTable):
    api: Literal["anthropic"] = "anthropic"
    base_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    api_key_file: str | None = None
    timeout_seconds: float = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.api_key_env and self.api_key_file:
            raise ValueError("Set api_key_env or api_key_file, not both")
        return self


class Prices(SettingsTable):
    """US dollars for a million tokens. Cache prices default to the input price."""

    input: Decimal = Field(ge=0, le=10_000)
    output: Decimal = Field(ge=0, le=10_000)
    cache_read: Decimal | None = Field(default=None, ge=0, le=10_000)
    cache_write: Decimal | None = Field(default=None, ge=0, le=10_000)


class ModelSettings(SettingsTable):
    max_output_tokens: PositiveInt = 16_000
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
