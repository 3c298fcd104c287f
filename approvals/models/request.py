import json
import uuid
from functools import cached_property
from typing import Any, Self

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from approvals.models.user import User
from approvals.rules.terms import Terms
from tools.base import clock
from tools.base.prepared import prepared
from tools.base.saving import QuicklySaved
from tools.base.states import checked_move, one_of
from tools.declaration.modes import Mode


class RequestStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    EXPIRED = "expired", _("Expired")
    STALE = "stale", _("Stale")
    SUPERSEDED = "superseded", _("Edited")
    WITHDRAWN = "withdrawn", _("Withdrawn")


MOVES: dict[str, set[str]] = {
    RequestStatus.PENDING: set(RequestStatus.values),
    # An approval that was never used ends in the same way as its grant.
    RequestStatus.APPROVED: {RequestStatus.EXPIRED, RequestStatus.STALE, RequestStatus.WITHDRAWN},
}


class Cause(models.TextChoices):
    """Why an earlier request or grant no longer counts, and so why we ask again."""

    FACTS_CHANGED = "facts_changed", _("The facts changed")
    TOOL_CHANGED = "tool_changed", _("The tool changed")
    RULES_CHANGED = "rules_changed", _("The rules now ask for another approval")
    REVOKED = "revoked", _("The approval was revoked")
    EDITED = "edited", _("A reviewer edited the arguments")
    GRANT_EXPIRED = "grant_expired", _("The approval expired before it was used")
    APPROVER_INELIGIBLE = "approver_ineligible", _("The approver may no longer approve")
    NOT_NEEDED = "not_needed", _("The action no longer waits for it")
    DID_NOT_HAPPEN = "did_not_happen", _("An operator found that the attempt did not happen")
    RESTORED = "restored", _("A backup was restored, and this may have run since")
    RETRIED = "retried", _("An operator retried the step")


class RequestQuerySet(models.QuerySet["ApprovalRequest"]):
    def with_status(self, status: str) -> Self:
        """Filter by `current_status`."""
        overdue = Q(status=RequestStatus.PENDING, expires_at__lte=clock.now())
        if status == RequestStatus.EXPIRED:
            return self.filter(Q(status=status) | overdue)
        if status == RequestStatus.PENDING:
            return self.filter(status=status, expires_at__gt=clock.now())
        return self.filter(status=status)

    def pending(self) -> Self:
        return self.with_status(RequestStatus.PENDING)


class ApprovalRequest(QuicklySaved):
    """One exact action, frozen for review. Short of erasure, only its status and owner change."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    subject = models.UUIDField(help_text="What waits for the decision. Opaque to this layer.")
    scope = models.UUIDField(help_text="Within which a confirm-once grant may be used again.")
    status = models.CharField(max_length=16, choices=RequestStatus, default=RequestStatus.PENDING)

    tool = models.CharField(max_length=64)
    tool_version = models.CharField(max_length=64)
    mode = models.CharField(max_length=16, choices=Mode)
    arguments_text = models.TextField()
    facts_text = models.TextField()
    action_hash = models.CharField(max_length=64)

    summary = models.TextField()
    target = models.TextField(blank=True)
    amount = models.TextField(blank=True)
    currency = models.TextField(blank=True)
    irreversible = models.BooleanField(default=False)

    requester = models.ForeignKey(User, models.PROTECT, related_name="+")
    co_requesters = models.ManyToManyField(
        User,
        through="CoRequester",
        blank=True,
        related_name="+",
        help_text="Others who caused it, and count as its requester.",
    )
    team = models.ForeignKey(Group, models.PROTECT, null=True, blank=True, related_name="+")
    terms_text = models.TextField(help_text="What the rules asked for, as JSON.")
    requester_may_approve = models.BooleanField(
        default=False, help_text="From the terms, for queries."
    )
    owner = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="None while it is pending: nobody is eligible, and an operator has it.",
    )
    is_claimed = models.BooleanField(default=False, help_text="The owner took it on themselves.")
    remind_at = models.DateTimeField(null=True, blank=True)
    editor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="replaced_by"
    )
    cause = models.CharField(max_length=32, choices=Cause, blank=True)

    created_at = models.DateTimeField(default=clock.now)
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)
    is_erased = models.BooleanField(default=False, help_text="Only with this can it be blanked.")

    objects = RequestQuerySet.as_manager()

    class Meta:
        constraints = [
            one_of("status", RequestStatus, name="request_status_known"),
            models.UniqueConstraint(
                fields=["subject"], condition=Q(status="pending"), name="request_one_pending"
            ),
            models.CheckConstraint(
                condition=Q(status="pending", closed_at__isnull=True)
                | (~Q(status="pending") & Q(closed_at__isnull=False)),
                name="request_closed_unless_pending",
            ),
        ]
        indexes = [
            models.Index(
                fields=["expires_at"], condition=Q(status="pending"), name="request_inbox"
            ),
            models.Index(fields=["-created_at"], name="request_newest"),
            models.Index(fields=["target", "-created_at"], name="request_by_target"),
            models.Index(fields=["action_hash"], name="request_by_hash"),
        ]

    def __str__(self) -> str:
        return self.summary

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments_text))

    @property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self.facts_text))

    @property
    def terms(self) -> Terms:
        return Terms.model_validate_json(self.terms_text)

    @property
    def wording_text(self) -> str:
        """The words that reviewers read, in one text that an event can hold a digest of."""
        return json.dumps([self.summary, self.target, self.amount, self.currency])

    @property
    def is_pending(self) -> bool:
        return self.current_status == RequestStatus.PENDING

    @cached_property
    def requester_ids(self) -> set[int]:
        return {self.requester_id, *(pk for (pk,) in _co_requesters(self.pk))}

    @cached_property
    def editor_ids(self) -> set[int]:
        """Everyone whose edit may live on in these arguments."""
        ids: set[int] = set()
        request: ApprovalRequest | None = self
        while request and request.editor_id:
            ids.add(request.editor_id)
            request = request.replaces
        return ids

    @property
    def is_overdue(self) -> bool:
        return self.status == RequestStatus.PENDING and self.expires_at <= clock.now()

    @property
    def current_status(self) -> RequestStatus:
        """Expired from the moment that time runs out, even if no worker has recorded it yet."""
        return RequestStatus.EXPIRED if self.is_overdue else RequestStatus(self.status)

    def close(self, status: RequestStatus) -> None:
        self.status = checked_move(MOVES, self.status, status)
        self.closed_at = clock.now()
        self.save(update_fields=["status", "closed_at"])


class CoRequester(models.Model):
    request = models.ForeignKey(ApprovalRequest, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    is_proxy = models.BooleanField(help_text="Only a proxy gets to see the request for being one.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["request", "user"], name="co_requester_unique")
        ]

    def __str__(self) -> str:
        return str(self.user)


@prepared
def _co_requesters(request_id: uuid.UUID) -> models.QuerySet[Any, tuple[int]]:
    return CoRequester.objects.filter(request=request_id).values_list("user")
