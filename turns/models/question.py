import json
import uuid
from typing import Any, Self

from django.db import models

from approvals.models import User
from tools.base import clock
from turns.models.item import AgentPlanItem, ItemStatus
from turns.models.turn import AgentTurn


class QuestionQuerySet(models.QuerySet["Question"]):
    def visible_to(self, user: User) -> Self:
        """The person who is asked sees the question, and no more of its turn."""
        own = models.Q(assignee=user) | models.Q(item__turn__requester=user)
        return self.filter(own | models.Q(item__turn__in=AgentTurn.objects.operated_by(user)))

    def open(self) -> Self:
        waiting = self.filter(item__status=ItemStatus.PLANNED, item__timeout_at__gt=clock.now())
        return waiting.filter(answer_text="")


class Question(models.Model):
    """What a step asks of one person. An answer is information, and never an approval."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    item = models.OneToOneField(AgentPlanItem, models.PROTECT, related_name="question")
    assignee = models.ForeignKey(User, models.PROTECT, related_name="questions")
    text = models.TextField()
    schema_text = models.TextField(help_text="The JSON schema of an object with one key: answer.")
    answer_text = models.TextField(blank=True, help_text="The answer, as JSON.")
    refusal = models.TextField(blank=True, help_text="Why the last answer would not do.")
    created_at = models.DateTimeField(default=clock.now)

    objects = QuestionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.text

    @property
    def schema(self) -> dict[str, Any]:
        return dict(json.loads(self.schema_text))

    @property
    def answer(self) -> Any:
        return json.loads(self.answer_text) if self.answer_text else None

    @property
    def status(self) -> str:
        """One of open, answered, expired and withdrawn."""
        if self.answer_text:
            return "answered"
        if self.item.status == ItemStatus.CANCELLED:
            return "withdrawn"
        has_time = self.item.timeout_at and self.item.timeout_at > clock.now()
        return "open" if self.item.status == ItemStatus.PLANNED and has_time else "expired"
