from pydantic import Field

from tools.base.limits import SettingsTable
from tools.declaration.tool import NAME


class TriggerSettings(SettingsTable):
    """What a webhook's table and a schedule's have in common."""

    agent: str = Field(pattern=f"^{NAME.pattern}$")
    requester: str = Field(default="", max_length=150)
    """A member of staff, in whose name it asks. By default it has an account of its own."""
    callback: str = ""
