import json
import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from tools.base import clock
from turns.models.session import SessionContext


class SessionWorkspace(models.Model):
    """Where a session and its tasks keep their files."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.OneToOneField(SessionContext, models.PROTECT, related_name="workspace")
    name = models.CharField(max_length=32, blank=True, help_text="Its table. Blank: it has none.")
    changes_text = models.TextField(default="{}", help_text="To that table, for this session.")
    destination = models.TextField(help_text="Its connector and address, as they were at first.")
    handle = models.TextField(blank=True, help_text="What its connector knows it by.")
    base_commit = models.CharField(max_length=64, blank=True)
    preparer = models.CharField(max_length=200, blank=True, help_text="A process.")
    preparing_until = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=clock.now)
    ready_at = models.DateTimeField(null=True, blank=True)
    used_at = models.DateTimeField(default=clock.now)
    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.id.hex[:8].upper()

    @property
    def changes(self) -> dict[str, object]:
        return dict(json.loads(self.changes_text))

    @property
    def store(self) -> Path:
        """Its git objects, which no command can reach."""
        var: Path = settings.VAR
        return var / "git" / self.id.hex


class PlaceLabel(models.Model):
    """Files in this place may hold content of this kind. Several sessions can share a place."""

    place = models.CharField(max_length=64, help_text="A digest of its destination and handle.")
    label = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["place", "label"], name="place_label_once")]

    def __str__(self) -> str:
        return self.label
