"""What the dashboard reads. All of it derives from the turns' records, and can be made again."""

from typing import Any

from django.db import models

from approvals.models import ApprovalRequest
from turns.models.agent import Agent
from turns.models.item import AgentPlanItem
from turns.models.turn import AgentTurn

# A derived row must take no lock on the record that it is about.
LOOSELY: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
    "related_name": "+",
}


class Reading(models.Model):
    """One thing that a figure counts: a turn's end, a wait, a decision, a write."""

    turn = models.ForeignKey(AgentTurn, **LOOSELY)
    agent = models.ForeignKey(Agent, **LOOSELY)
    measure = models.CharField(max_length=16)
    seq = models.PositiveIntegerField(help_text="Of the event that dates it. 0 if none does.")
    at = models.DateTimeField()
    kind = models.CharField(max_length=16, blank=True)
    value = models.BigIntegerField(
        null=True, blank=True, help_text="Whole, so that sums stay exact as readings come and go."
    )
    parts_text = models.TextField(blank=True, help_text="The value's parts, as JSON.")
    item = models.ForeignKey(AgentPlanItem, null=True, blank=True, **LOOSELY)
    request = models.ForeignKey(ApprovalRequest, null=True, blank=True, **LOOSELY)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["turn", "measure", "seq"], name="reading_once")
        ]
        indexes = [models.Index(fields=["measure", "at", "agent", "kind"], name="reading_by_time")]

    def __str__(self) -> str:
        return f"{self.measure} of turn {self.turn_id}"


class Tally(models.Model):
    """The sums of one agent's readings in one slot of time."""

    length = models.PositiveIntegerField(help_text="In seconds.")
    start = models.BigIntegerField(help_text="In seconds since 1970. A multiple of the length.")
    agent = models.ForeignKey(Agent, **LOOSELY)
    sums_text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["length", "start", "agent"], name="tally_once")
        ]

    def __str__(self) -> str:
        return f"{self.length} s from {self.start}"


class ReadTurn(models.Model):
    """Up to which of its events a turn's readings go."""

    turn = models.OneToOneField(AgentTurn, primary_key=True, **LOOSELY)
    seq = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Turn {self.turn_id} up to event {self.seq}"


class FigureBookmark(models.Model):
    """The one row that says how far the events have been read."""

    round = models.PositiveBigIntegerField(default=0, help_text="It fences out a slower reader.")
    last_event = models.BigIntegerField(default=0)
    gaps = models.JSONField(
        default=list, help_text="Ids passed over, which may yet commit: [first, last, wait until]."
    )

    def __str__(self) -> str:
        return f"Read up to event {self.last_event}"
