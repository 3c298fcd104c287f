import json
from typing import Any

from django.db import models

from approvals.models import ApprovalRequest


class RequestPreview(models.Model):
    """What reviewers were shown of an action. It is apart from its request, which lists load."""

    request = models.OneToOneField(
        ApprovalRequest, models.PROTECT, primary_key=True, related_name="preview"
    )
    text = models.TextField(help_text="JSON. Its digest is in the event that opened the request.")

    def __str__(self) -> str:
        return f"Preview of {self.request_id}"

    @property
    def parts(self) -> list[dict[str, Any]]:
        """As `tools.previews.drawing` makes them. A page's `picture` is an artifact's id."""
        return list(json.loads(self.text or "[]"))
