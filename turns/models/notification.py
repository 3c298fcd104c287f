import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from approvals.models import ApprovalRequest, Role, User
from tools.base import clock
from tools.base.states import checked_move, one_of
from turns.models.event import AgentEvent
from turns.models.item import AgentPlanItem


class NoticeKind(models.TextChoices):
    REVIEW = "review", _("Review")
    REMINDER = "reminder", _("Reminder")
    DECISION = "decision", _("Decision")
    FAILURE = "failure", _("Failure")
    UNKNOWN_OUTCOME = "unknown_outcome", _("Unknown outcome")
    QUESTION = "question", _("Question")


class Notice(models.Model):
    """An event that someone should hear of. It holds no words: those are found when it is sent."""

    kind = models.CharField(max_length=16, choices=NoticeKind)
    event = models.ForeignKey(AgentEvent, models.CASCADE, related_name="+")
    item = models.ForeignKey(AgentPlanItem, models.CASCADE, null=True, blank=True, related_name="+")
    request = models.ForeignKey(
        ApprovalRequest, models.CASCADE, null=True, blank=True, related_name="+"
    )
    is_sorted = models.BooleanField(default=False, help_text="It has been put into its deliveries.")
    created_at = models.DateTimeField(default=clock.now, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [one_of("kind", NoticeKind, name="notice_kind_known")]
        indexes = [models.Index(fields=["id"], condition=Q(is_sorted=False), name="notice_new")]

    def __str__(self) -> str:
        return self.get_kind_display()


class DeliveryStatus(models.TextChoices):
    QUEUED = "queued", _("Queued")
    SENT = "sent", _("Sent")
    FAILED = "failed", _("Failed")
    DROPPED = "dropped", _("Dropped")


MOVES: dict[str, set[str]] = {
    DeliveryStatus.QUEUED: {DeliveryStatus.SENT, DeliveryStatus.FAILED, DeliveryStatus.DROPPED},
    DeliveryStatus.FAILED: {DeliveryStatus.QUEUED},
}


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def visible_to(self, user: User) -> Self:
        """An admin sees them all, which is why a delivery names no turn, agent or team."""
        return self.all() if user.has_role(Role.ADMIN) else self.filter(recipient=user)

    def queued(self) -> Self:
        return self.filter(status=DeliveryStatus.QUEUED)


class Delivery(models.Model):
    """One message, to one person's mailbox or to one shared channel."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    channel = models.CharField(max_length=64)
    recipient = models.ForeignKey(
        User, models.CASCADE, null=True, blank=True, related_name="+", help_text="None: shared."
    )
    notices = models.ManyToManyField(Notice, blank=True, related_name="deliveries")
    is_test = models.BooleanField(default=False)
    about = models.CharField(max_length=200, help_text="How many notices of each kind.")

    status = models.CharField(max_length=16, choices=DeliveryStatus, default=DeliveryStatus.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    in_outage = models.BooleanField(default=False, help_text="It waits for its channel to return.")

    created_at = models.DateTimeField(default=clock.now)
    queued_at = models.DateTimeField(default=clock.now, help_text="Retries are counted from here.")
    due_at = models.DateTimeField(null=True, blank=True, default=clock.now)
    ended_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = _("deliveries")
        constraints = [
            one_of("status", DeliveryStatus, name="delivery_status_known"),
            models.CheckConstraint(
                condition=Q(status="queued", due_at__isnull=False)
                | (~Q(status="queued") & Q(due_at__isnull=True)),
                name="delivery_due_only_while_queued",
            ),
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(status="queued"), name="delivery_due"),
            models.Index(fields=["-created_at"], name="delivery_newest"),
        ]

    def __str__(self) -> str:
        return self.about

    def move_to(self, status: DeliveryStatus, error: str = "") -> None:
        self.status = checked_move(MOVES, self.status, status)
        self.error, self.in_outage = error, False
        if status == DeliveryStatus.QUEUED:
            self.queued_at = self.due_at = clock.now()
            self.ended_at = None
        else:
            self.due_at, self.ended_at = None, clock.now()


class MutedKind(models.Model):
    """A kind of notice that a person wants no mail about."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=NoticeKind)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "kind"], name="kind_muted_once")]

    def __str__(self) -> str:
        return self.get_kind_display()
