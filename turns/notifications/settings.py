from tools.base.limits import SettingsTable


class NotificationSettings(SettingsTable):
    """The `[notifications]` table of agentops.toml."""
