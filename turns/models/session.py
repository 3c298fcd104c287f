import secrets
import uuid
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Self

from django.db import models
from django.utils.translation import gettext as _

from approvals.models import User
from approvals.people.teams import in_teams_of
from tools.base import clock
from tools.base.errors import Conflict
from tools.base.saving import QuicklySaved
from tools.base.secrets import new_wrapped_key, opened
from turns.models.agent import Agent


class Erased(Conflict):
    code = "erased"

    def __init__(self) -> None:
        super().__init__(_("This conversation was erased, so nothing more can be done with it."))


def new_salt() -> str:
    return secrets.token_hex(16)


class SessionContext(QuicklySaved):
    """One conversation with one agent. Its turns run one at a time, in order."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="sessions")
    key = models.CharField(max_length=200)
    owner = models.ForeignKey(User, models.PROTECT, related_name="sessions")
    root = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="task_sessions",
        help_text="For a task: the session in which a person asked for the work.",
    )
    role = models.CharField(max_length=64, blank=True, help_text="A file in the home's roles/.")
    salt = models.CharField(max_length=32, default=new_salt)
    wrapped_key = models.TextField(default=new_wrapped_key, help_text="Seals its secrets.")
    current_turn = models.OneToOneField(
        "turns.AgentTurn", models.PROTECT, null=True, blank=True, related_name="+"
    )
    last_position = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=clock.now)
    erased_at = models.DateTimeField(
        null=True, blank=True, help_text="Since when it is closed, and its content blanked."
    )
    erasure_id = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The order that closed it."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent"], name="session_key_unique")]

    def __str__(self) -> str:
        return self.key

    @property
    def reference(self) -> str:
        """It names the session without its key, which may itself be content."""
        return self.id.hex[:8].upper()

    @property
    def public_key(self) -> str:
        """The key that tools and playbooks are told. A task works under its root's."""
        return self.root.key if self.root else self.key

    @property
    def family(self) -> "models.QuerySet[SessionContext]":
        """Its root, and the sessions of all that root's tasks."""
        root_id = self.root_id or self.pk
        return SessionContext.objects.filter(models.Q(pk=root_id) | models.Q(root=root_id))

    @cached_property
    def known_labels(self) -> set[str]:
        """Those of its data labels that this object has seen stored. None is ever taken off."""
        return set()

    def vault(self) -> AbstractContextManager[None]:
        """Within it, this session's secrets can be sealed and revealed."""
        return opened(self.wrapped_key)


class MemberQuerySet(models.QuerySet["SessionMember"]):
    def of(self, user: User) -> Self:
        """Whoever leaves the agent's team stops reading what the others ask."""
        return self.filter(in_teams_of(user, "session__agent__team"), user=user)


class SessionMember(models.Model):
    """Someone who reads all of a shared session, and may ask in it.

    The owner gets a row with the first guest, and keeps it. So a session has rows if and only if
    it was ever shared.
    """

    session = models.ForeignKey(SessionContext, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=clock.now)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "session"], name="member_unique")]

    def __str__(self) -> str:
        return str(self.user)
