from pydantic import Field

from tools.base.limits import SettingsTable

HOUR = 3600


class ApprovalSettings(SettingsTable):
    """The `[approvals]` table of agentops.toml."""

    expires_seconds: float = Field(default=72 * HOUR, gt=0, le=366 * 24 * HOUR)
    """For a request, and again for its grant from the moment of the decision."""
    remind_after_seconds: float = Field(default=24 * HOUR, ge=1, le=366 * 24 * HOUR)
