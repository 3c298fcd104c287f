import hashlib
import json
from functools import cached_property
from typing import Any

from django.db import models


class Checkpoint(models.Model):
    """One signed statement of where chains end. Each covers the one before it."""

    number = models.PositiveBigIntegerField(primary_key=True)
    text = models.TextField(help_text="The JSON that is signed.")
    key = models.CharField(max_length=64, help_text="Says which key signed. It earns it no trust.")
    signature = models.CharField(max_length=128)

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return f"checkpoint {self.number}"

    @cached_property
    def statement(self) -> dict[str, Any]:
        """Check the signature before you believe it."""
        return dict(json.loads(self.text))

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


class HeadNode(models.Model):
    """A node of the hash tree over all signed heads. The newest checkpoint has its root."""

    path = models.CharField(max_length=8, primary_key=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.path
