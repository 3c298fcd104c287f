from tools.base.limits import SettingsTable


class ServiceSettings(SettingsTable):
    """The `[http.NAME]` table."""
