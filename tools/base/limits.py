"""Sizes and counts that we refuse to exceed: the `[limits]` table of agentops.toml."""

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

KB = 1024
MB = 1024 * KB


class SettingsTable(BaseModel):
    """A table of agentops.toml. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Limits(SettingsTable):
    request_bytes: PositiveInt = 2 * MB
    arguments_bytes: PositiveInt = 1 * MB
    json_depth: int = Field(default=64, ge=4, le=128)
    result_bytes: PositiveInt = 50 * MB
    inline_result_bytes: PositiveInt = 32 * KB
    steps: PositiveInt = 200
    requests_per_second: PositiveInt = 300


def limits() -> Limits:
    configured: Limits = settings.LIMITS
    return configured
