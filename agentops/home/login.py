from tools.base.limits import SettingsTable


class LoginSettings(SettingsTable):
    """The `[login]` table of agentops.toml."""
