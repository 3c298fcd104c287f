from tools.base.limits import SettingsTable


class FetchSettings(SettingsTable):
    """The `[fetch]` table."""
