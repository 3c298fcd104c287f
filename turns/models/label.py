from django.db import models

from tools.base import clock
from tools.declaration.modes import Flow
from turns.models.item import AgentPlanItem
from turns.models.session import SessionContext


class SessionLabel(models.Model):
    """The session has held content of this kind. A label is never taken off."""

    session = models.ForeignKey(SessionContext, models.PROTECT, related_name="labels")
    label = models.CharField(max_length=16, choices=Flow)
    source = models.ForeignKey(
        AgentPlanItem, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "label"], name="label_once")]

    def __str__(self) -> str:
        return self.label
