from tools.base.limits import SettingsTable


class DocumentSettings(SettingsTable):
    """The `[documents]` table."""
