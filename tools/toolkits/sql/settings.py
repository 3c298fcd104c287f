from tools.base.limits import SettingsTable


class DatabaseSettings(SettingsTable):
    """The `[sql.NAME]` table."""
