from tools.base.limits import SettingsTable


class GatewaySettings(SettingsTable):
    """The `[gateway]` table."""
