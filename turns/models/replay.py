from typing import Any

from django.db import models
from pydantic import BaseModel, ConfigDict

from turns.models.turn import AgentTurn


class RecordedStep(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ordinal: int
    kind: str
    tool: str = ""
    proposed_by: int | None = None
    proposed_text: str = ""
    """Of a model's reply: that of the `run.prompt` which it answered, if any."""
    arguments_text: str = ""
    was_edited: bool = False
    status: str
    result_text: str = ""
    """JSON, and whole."""
    artifact_id: str = ""
    """The id by which later calls named its result. A replay's copy has another."""
    is_sensitive: bool = False
    error: str = ""
    error_code: str = ""


class Script(BaseModel):
    """All that a replay is answered from. It refers to no row, so it can also be a file."""

    model_config = ConfigDict(extra="forbid")

    history: list[dict[str, Any]] = []
    """The messages that came before the turn, each with a role and its blocks as `content`."""
    steps: list[RecordedStep] = []
    """A model is asked only where these hold no reply."""


class Replay(models.Model):
    """What a turn that only goes through the motions is answered from."""

    turn = models.OneToOneField(AgentTurn, models.PROTECT, primary_key=True, related_name="replay")
    source = models.ForeignKey(
        AgentTurn,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="replays",
        help_text="The turn whose content it holds a copy of.",
    )
    from_ordinal = models.PositiveIntegerField(
        default=1, help_text="The model's replies before this step of the source are kept."
    )
    script_text = models.TextField()

    def __str__(self) -> str:
        return f"Replay {self.turn_id}"

    @property
    def script(self) -> Script:
        return Script.model_validate_json(self.script_text or "{}")
