import uuid

from django.db import models

from tools.base import clock
from turns.models.turn import AgentTurn


class Artifact(models.Model):
    """Content that is too large for a prompt or a page. Whoever may see its turn may read it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.ForeignKey(AgentTurn, models.PROTECT, related_name="artifacts")
    name = models.CharField(max_length=200)
    media_type = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64, help_text="Salted with its session's salt.")
    content = models.BinaryField()
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return self.name
