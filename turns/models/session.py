import secrets
import uuid
from contextlib import AbstractContextManager

from django.db import models

from approvals.models import User
from tools.base import clock
from tools.base.secrets import new_wrapped_key, opened
from turns.models.agent import Agent


def new_salt() -> str:
    return secrets.token_hex(16)


class SessionContext(models.Model):
    """One conversation with one agent. Its turns run one at a time, in order."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="sessions")
    key = models.CharField(max_length=200)
    owner = models.ForeignKey(User, models.PROTECT, related_name="sessions")
    salt = models.CharField(max_length=32, default=new_salt)
    wrapped_key = models.TextField(default=new_wrapped_key, help_text="Seals its secrets.")
    current_turn = models.OneToOneField(
        "turns.AgentTurn", models.PROTECT, null=True, blank=True, related_name="+"
    )
    last_position = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent"], name="session_key_unique")]

    def __str__(self) -> str:
        return self.key

    def vault(self) -> AbstractContextManager[None]:
        """Within it, this session's secrets can be sealed and revealed."""
        return opened(self.wrapped_key)
