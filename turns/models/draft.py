from django.db import models

from turns.models.turn import AgentTurn


class Draft(models.Model):
    """The text that a model is writing now. It is overwritten as it grows, and is no event."""

    turn = models.OneToOneField(AgentTurn, models.CASCADE, primary_key=True, related_name="draft")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
