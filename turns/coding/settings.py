from tools.base.limits import SettingsTable


class CodingSettings(SettingsTable):
    """The `[coding]` table."""
