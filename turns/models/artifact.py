import hashlib
import uuid

from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from approvals.models import User
from tools.base import clock
from tools.base.errors import Conflict
from tools.base.states import one_of
from tools.declaration.files import File
from turns.models.turn import AgentTurn


class ArtifactRole(models.TextChoices):
    RESULT = "result", _("Result")
    FILE = "file", _("Attached file")
    PREVIEW = "preview", _("Preview")


class Stored(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    media_type = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64, blank=True, db_index=True, help_text="Not of results.")
    content = models.BinaryField()
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def is_intact(self) -> bool:
        return hashlib.sha256(self.content).hexdigest() == self.sha256

    @property
    def file(self) -> File:
        return File(name=self.name, media_type=self.media_type, size=self.size, sha256=self.sha256)


class Artifact(Stored):
    """Content that is too large for a prompt or a page. Whoever may see its turn may read it."""

    turn = models.ForeignKey(AgentTurn, models.PROTECT, related_name="artifacts")
    role = models.CharField(max_length=16, choices=ArtifactRole, default=ArtifactRole.RESULT)
    digest = models.CharField(max_length=64, help_text="Salted with its session's salt.")
    expired_at = models.DateTimeField(
        null=True, blank=True, help_text="When its content was blanked, by age or by erasure."
    )

    class Meta:
        constraints = [one_of("role", ArtifactRole, name="artifact_role_known")]
        indexes = [
            models.Index(
                fields=["created_at"], condition=models.Q(expired_at=None), name="artifact_kept"
            )
        ]

    def require_kept(self) -> None:
        if self.expired_at and self.turn.session.erased_at:
            raise Conflict(gettext("This file was erased with its conversation."), code="erased")
        if self.expired_at:
            message = gettext("This file has expired, and is no longer kept.")
            raise Conflict(message, code="artifact_expired")


class Upload(Stored):
    """A file that no turn has yet. Only its owner can attach it, and it lasts a day."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="uploads")
