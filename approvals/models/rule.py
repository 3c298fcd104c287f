import uuid

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from approvals.models.user import User
from approvals.rules.spec import RuleSpec
from tools.base import clock
from tools.base.states import one_of


class RuleBook(models.Model):
    """The one row whose stamp changes with any rule, so that workers can keep them compiled."""

    stamp = models.UUIDField(default=uuid.uuid4)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="rule_book_is_one")]

    def __str__(self) -> str:
        return str(self.stamp)


class Rule(models.Model):
    name = models.CharField(max_length=120, unique=True)
    source = models.TextField(blank=True, help_text="Its file. Such a rule is read-only here.")
    current_version = models.ForeignKey(
        "RuleVersion",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="What is in force. None: it was removed, or is only proposed.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class VersionStatus(models.TextChoices):
    PROPOSED = "proposed", _("Waits for a second admin")
    ADOPTED = "adopted", _("Adopted")
    DECLINED = "declined", _("Declined")


class RuleVersion(models.Model):
    """A rule's wording at one time. Only its status ever changes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    rule = models.ForeignKey(Rule, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    spec_text = models.TextField(blank=True, help_text="JSON. Blank: the rule's removal.")
    status = models.CharField(max_length=16, choices=VersionStatus)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [
            one_of("status", VersionStatus, name="rule_status_known"),
            models.UniqueConstraint(fields=["rule", "number"], name="rule_numbered_once"),
            models.UniqueConstraint(
                fields=["rule"], condition=Q(status="proposed"), name="rule_one_proposal"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.rule} v{self.number}"

    @property
    def is_readable(self) -> bool:
        try:
            RuleSpec.model_validate_json(self.spec_text)
        except ValidationError:
            return False
        return True

    @property
    def spec(self) -> RuleSpec | None:
        """Text that cannot be read denies every call, so that is what it is taken to say."""
        try:
            return RuleSpec.model_validate_json(self.spec_text) if self.spec_text else None
        except ValidationError:
            return RuleSpec(name=self.rule.name, effect="deny")
