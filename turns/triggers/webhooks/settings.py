from turns.triggers.settings import TriggerSettings


class WebhookSettings(TriggerSettings):
    """A `[webhooks.NAME]` table."""
