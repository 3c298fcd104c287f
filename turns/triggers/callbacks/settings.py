from tools.base.limits import SettingsTable


class CallbackSettings(SettingsTable):
    """A `[callbacks.NAME]` table."""
