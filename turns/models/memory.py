import uuid
from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from approvals.models import Role, User
from approvals.people.teams import in_teams_of
from tools.base import clock
from tools.declaration.modes import Flow
from turns.models.agent import Agent
from turns.models.turn import AgentTurn


class MemoryScope(models.TextChoices):
    OWN = "own", _("Personal")
    SHARED = "shared", _("Shared")


def longest_life() -> timedelta | None:
    days = settings.RETENTION.memory_days
    return None if days is None else timedelta(days=days)


def _is_past_its_time() -> Q:
    """A limit that was set or lowered later holds for older rows too."""
    now, longest = clock.now(), longest_life()
    own = Q(expires_at__isnull=False, expires_at__lte=now)
    return own if longest is None else own | Q(written_at__lte=now - longest)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def live(self) -> Self:
        return self.exclude(_is_past_its_time())

    def expired(self) -> Self:
        return self.filter(_is_past_its_time())

    def visible_to(self, user: User) -> Self:
        """Their own, which nobody else sees, and the shared ones that they could have recalled.

        A recall leaves a record and a list does not, so only keepers can list what is private.
        """
        shared = Q(user=None) & in_teams_of(user, "agent__team")
        if not keeps_shared_memories(user):
            may_ask = Q(is_private=False) if user.has_role(Role.STAFF) else Q(pk=None)
            shared &= may_ask | Q(author=user)
        return self.live().filter(Q(user=user) | shared)


def keeps_shared_memories(user: User) -> bool:
    """For the agents of their teams."""
    return user.has_role(Role.OPERATOR) or user.has_role(Role.ADMIN)


class Memory(models.Model):
    """A fact that outlasts its session. Nothing that decides what may run ever reads one."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="memories", db_index=False)
    user = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="memories",
        help_text="None: every session of the agent can recall it.",
    )
    text = models.TextField()
    folded_text = models.TextField(help_text="Without case and accents, for searches.")
    is_private = models.BooleanField(default=False)
    is_untrusted = models.BooleanField(default=False)
    author = models.ForeignKey(
        User,
        models.PROTECT,
        related_name="written_memories",
        help_text="The requester or editor behind its present text.",
    )
    source_turn = models.ForeignKey(
        AgentTurn,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="memories",
        help_text="The turn that first wrote it. None: a person did.",
    )
    is_corrected = models.BooleanField(default=False, help_text="A person has changed its text.")
    revision = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=clock.now)
    written_at = models.DateTimeField(default=clock.now, help_text="Of its present text.")
    expires_at = models.DateTimeField(null=True, blank=True)

    objects = MemoryQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["agent", "user"], name="memory_by_scope"),
            models.Index(
                fields=["expires_at"], condition=Q(expires_at__isnull=False), name="memory_expiring"
            ),
        ]

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        return self.id.hex[:8].upper()

    @property
    def is_shared(self) -> bool:
        return self.user_id is None

    @property
    def scope(self) -> MemoryScope:
        return MemoryScope.SHARED if self.is_shared else MemoryScope.OWN

    @property
    def labels(self) -> list[str]:
        held = {Flow.PRIVATE: self.is_private, Flow.UNTRUSTED: self.is_untrusted}
        return [label.value for label, is_held in held.items() if is_held]

    @property
    def ends_at(self) -> datetime | None:
        """Its own expiry, or the installation's limit if that comes first."""
        longest = longest_life()
        ends = [self.expires_at, None if longest is None else self.written_at + longest]
        return min(filter(None, ends), default=None)
