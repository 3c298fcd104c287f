"""The trail of all that is not part of a turn."""

from django.db import transaction

from approvals.audit import chain
from approvals.models import Change, TrailEntry, TrailHead, User
from tools.base import canonical, clock
from tools.base.text import shorten, storable


@transaction.atomic
def record_change(
    change: Change, subject: str, /, *, actor: User | None = None, **detail: object
) -> TrailEntry:
    """Call it in the transaction that makes the change, so that neither stands alone."""
    head, _ = TrailHead.objects.select_for_update().get_or_create(id=1)
    entry = TrailEntry(
        seq=head.last_seq + 1,
        type=change.value,
        at=clock.now(),
        actor=actor,
        subject=shorten(storable(subject), 200),
        detail_text=canonical.dumps(detail),
        previous_hash=head.last_hash,
    )
    entry.data_text = data_text(entry)
    entry.hash = entry.link.hash
    entry.save(force_insert=True)
    head.last_seq, head.last_hash = entry.seq, entry.hash
    head.save()
    return entry


def data_text(entry: TrailEntry) -> str:
    content = {"subject_digest": entry.subject, "detail_digest": entry.detail_text}
    return canonical.spell({key: chain.digest(entry.salt, each) for key, each in content.items()})
