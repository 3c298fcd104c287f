from tools.base.limits import SettingsTable


class ServerSettings(SettingsTable):
    """The `[mcp.NAME]` table."""
