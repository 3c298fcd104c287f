"""Keeping a person's file until they attach it to a task, an answer or an edit."""

from datetime import timedelta

from django.core.files import File as Received
from django.db import transaction
from django.db.models import Sum
from django.utils.translation import gettext as _

from approvals.models import User
from tools.base import clock
from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.spellings.numbers import written
from tools.declaration.files import File
from turns.jobs.context import JobContext
from turns.jobs.queue import enqueue_in_lane
from turns.models import Upload

LIFETIME = timedelta(days=1)
WAITING_UPLOADS = 20
"""A person's unattached uploads may take as much room as this many of the largest size."""


def upload(received: Received[bytes], *, actor: User) -> File:
    """Return the value that stands for the file in an input. The same file gives the same value."""
    content = read_within_limit(received)
    file = File.of(received.name or "", content)
    fields = file.model_dump(exclude={"kind"})
    with transaction.atomic():
        actor.uploads.filter(**fields).delete()
        waiting = actor.uploads.aggregate(size=Sum("size", default=0))["size"]
        if waiting + file.size > WAITING_UPLOADS * limits().upload_bytes:
            message = _("You have too many uploads that no task uses. Each is dropped after a day.")
            raise Invalid(message, code="too_many_uploads")
        Upload.objects.create(owner=actor, content=content, **fields)
        handler = f"{__name__}.drop_old_uploads"
        # Not translated: it is stored.
        enqueue_in_lane("uploads", "Drop unused uploads", handler, clock.now() + LIFETIME)
    return file


def read_within_limit(received: Received[bytes]) -> bytes:
    content: bytes = received.read((most := limits().upload_bytes) + 1)
    if len(content) > most:
        message = _("The file is larger than %(most)s bytes (limits.upload_bytes).")
        raise Invalid(message % {"most": written(most)}, code="too_large")
    if not content:
        raise Invalid(_("The file is empty."), code="empty_file")
    return content


def drop_old_uploads(job: JobContext) -> None:
    Upload.objects.filter(created_at__lte=clock.now() - LIFETIME).delete()
