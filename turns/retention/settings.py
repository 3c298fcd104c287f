from tools.base.limits import SettingsTable


class RetentionSettings(SettingsTable):
    """The `[retention]` table of agentops.toml. Without a lifetime, content is kept."""

    memory_days: float | None = None
