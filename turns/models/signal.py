import uuid

from django.db import models
from django.db.models import Q

from approvals.models import User
from tools.base import clock
from turns.models.item import AgentPlanItem
from turns.models.turn import AgentTurn


class Signal(models.Model):
    """A named message to a turn. It is kept until a `run.wait_for` takes it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.ForeignKey(AgentTurn, models.PROTECT, related_name="signals")
    seq = models.PositiveIntegerField(help_text="Of the event that records its arrival.")
    name = models.CharField(max_length=64)
    payload_text = models.TextField()
    sender = models.ForeignKey(User, models.PROTECT, related_name="+")
    idempotency_key = models.CharField(max_length=255, blank=True)
    taken_by = models.OneToOneField(
        AgentPlanItem, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["seq"]
        constraints = [
            models.UniqueConstraint(
                fields=["turn", "sender", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="signal_sent_once",
            )
        ]

    def __str__(self) -> str:
        return self.name
