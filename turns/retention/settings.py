from typing import Annotated

from pydantic import Field

from tools.base.limits import SettingsTable

Days = Annotated[float, Field(gt=0, le=36_600, strict=True)]


class RetentionSettings(SettingsTable):
    """The `[retention]` table of agentops.toml. Without a lifetime, content is kept."""

    artifact_days: Days | None = None
    """Since the artifact was made."""
    memory_days: Days | None = None
    """Since the memory's text was last written."""
    session_days: Days | None = None
    """Since the session's last turn ended."""
