from turns.triggers.settings import TriggerSettings


class ScheduleSettings(TriggerSettings):
    """A `[schedules.NAME]` table."""
