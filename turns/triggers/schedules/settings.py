import hashlib
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from tools.base.errors import suggestion
from turns.triggers.settings import TriggerSettings

if TYPE_CHECKING:  # Every command reads the settings, and most need no croniter.
    from turns.triggers.schedules.timetable import Timetable


class ScheduleSettings(TriggerSettings):
    """A `[schedules.NAME]` table."""

    cron: str = Field(max_length=500)
    time_zone: str = "UTC"
    message: str = ""
    input: dict[str, Any] = {}
    session: str = Field(default="", max_length=200)
    """The key of one session for all its runs. By default each has a new one."""
    overlap: Literal["skip", "queue", "allow"] = "skip"
    missed: Literal["latest", "skip"] = "latest"

    @field_validator("cron")
    @classmethod
    def _fires(cls, cron: str) -> str:
        from turns.triggers.schedules.timetable import check_cron

        check_cron(cron := " ".join(cron.split()))
        return cron

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, zone: str) -> str:
        if zone not in (known := available_timezones() - {"localtime", "Factory"}):
            hint = suggestion(zone, known)
            raise ValueError(f"Name a time zone, like Europe/Oslo.{hint}".rstrip("."))
        return zone

    @field_validator("session")
    @classmethod
    def _is_a_key(cls, key: str) -> str:
        if not key.isprintable() or "/" in key or key.startswith("~"):
            raise ValueError("Use printable characters, with no slash, and no ~ at the start")
        return key

    @model_validator(mode="after")
    def _one_session_runs_in_order(self) -> Self:
        if self.session and self.overlap == "allow":
            raise ValueError('One session runs one turn at a time. Set overlap = "queue" or "skip"')
        return self

    @property
    def timetable(self) -> "Timetable":
        from turns.triggers.schedules.timetable import Timetable

        return Timetable(self.cron, self.time_zone)

    @cached_property
    def digest(self) -> str:
        """The same on two machines exactly if they would start the same runs."""
        text = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()
