from django.db import models
from django.db.models import Q

from approvals.models import ApprovalGrant
from turns.models.item import AgentPlanItem


class UnknownAttempt(models.Model):
    """An attempt at a write that did not say how it ended, and all that we learn of it later."""

    item = models.ForeignKey(AgentPlanItem, models.PROTECT, related_name="unknown_attempts")
    number = models.PositiveIntegerField()
    grant = models.ForeignKey(ApprovalGrant, models.PROTECT, related_name="+")
    worker = models.CharField(max_length=200)
    error = models.TextField()
    started_at = models.DateTimeField()
    timeout_at = models.DateTimeField()
    ended_at = models.DateTimeField(
        null=True, blank=True, help_text="When we learnt that it no longer runs. None: it may."
    )

    late_result_text = models.TextField(blank=True, help_text="JSON that it returned too late.")
    late_code = models.CharField(max_length=64, blank=True)
    late_error = models.TextField(blank=True, help_text="What it raised, or a flaw in its result.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="attempt_once")]
        indexes = [
            models.Index(fields=["worker"], condition=Q(ended_at=None), name="attempt_unended")
        ]

    def __str__(self) -> str:
        return f"Attempt {self.number}"
