import uuid

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from approvals.models import User
from tools.base import clock
from tools.base.states import one_of


class PauseScope(models.TextChoices):
    WRITES = "writes", _("All writes")
    TOOL = "tool", _("Tool")
    AGENT = "agent", _("Agent")


class Pause(models.Model):
    """An operator's order that no such call may start. The row stays as a record once resumed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    scope = models.CharField(max_length=16, choices=PauseScope)
    name = models.CharField(max_length=64, blank=True, help_text="Of the tool or agent.")
    reason = models.TextField(blank=True)
    paused_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    resumed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    resumed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            one_of("scope", PauseScope, name="pause_scope_known"),
            models.UniqueConstraint(
                fields=["scope", "name"], condition=Q(resumed_at=None), name="pause_one_in_force"
            ),
        ]

    def __str__(self) -> str:
        return "all writes" if self.scope == PauseScope.WRITES else f"the {self.scope} {self.name}"
