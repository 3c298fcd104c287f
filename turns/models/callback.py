import uuid

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from tools.base import clock
from tools.base.states import checked_move, one_of
from turns.models.event import AgentEvent
from turns.models.turn import AgentTurn


class CallbackStatus(models.TextChoices):
    WAITING = "waiting", _("Awaiting the turn")
    QUEUED = "queued", _("Queued")
    SENT = "sent", _("Sent")
    FAILED = "failed", _("Failed")


MOVES: dict[str, set[str]] = {
    CallbackStatus.WAITING: {CallbackStatus.QUEUED},
    CallbackStatus.QUEUED: {CallbackStatus.SENT, CallbackStatus.FAILED},
    CallbackStatus.FAILED: {CallbackStatus.QUEUED},
}


class Callback(models.Model):
    """One message about one ending of a turn. Each attempt composes it anew, so none is stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.ForeignKey(AgentTurn, models.PROTECT, related_name="callbacks")
    name = models.CharField(max_length=32, help_text="Of its table in the settings.")
    ending = models.OneToOneField(
        AgentEvent, models.PROTECT, null=True, blank=True, related_name="+"
    )
    status = models.CharField(max_length=16, choices=CallbackStatus, default=CallbackStatus.WAITING)
    attempts = models.PositiveIntegerField(default=0, help_text="Since it was last queued.")
    error = models.TextField(blank=True, help_text="In our words. It quotes no answer and no URL.")
    job_id = models.UUIDField(null=True, blank=True, help_text="The one job that may send it.")
    created_at = models.DateTimeField(default=clock.now)
    queued_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            one_of("status", CallbackStatus, name="callback_status_known"),
            models.CheckConstraint(
                condition=Q(status="waiting", ending=None)
                | (~Q(status="waiting") & Q(ending__isnull=False)),
                name="callback_waits_for_an_ending",
            ),
        ]
        indexes = [
            models.Index(fields=["-created_at"], name="callback_newest"),
            models.Index(fields=["status", "-created_at"], name="callback_by_status"),
        ]

    def __str__(self) -> str:
        return self.name

    def move_to(self, status: CallbackStatus, error: str = "") -> None:
        self.status, self.error = checked_move(MOVES, self.status, status), error
        self.job_id = self.due_at = self.ended_at = None
        if status == CallbackStatus.QUEUED:
            self.attempts, self.queued_at = 0, clock.now()
        else:
            self.ended_at = clock.now()
