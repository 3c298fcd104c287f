from typing import Annotated, Literal

from pydantic import Field

from tools.base.limits import SettingsTable

Glob = Annotated[str, Field(min_length=1, max_length=200)]


class GatewaySettings(SettingsTable):
    """The `[gateway]` table."""

    tools: list[Glob] = Field(min_length=1)
    """Names, or globs."""
    wait_seconds: float = Field(default=20, ge=0, le=300)
    """How long a call is held open before it answers with a handle."""
    labels: list[Literal["private", "untrusted"]] = ["private", "untrusted"]
    """What callers are taken to have read elsewhere, since we cannot see it."""
    team: str = ""
