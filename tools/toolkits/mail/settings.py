from tools.base.limits import SettingsTable


class MailToolkitSettings(SettingsTable):
    """The `[mail]` table."""
