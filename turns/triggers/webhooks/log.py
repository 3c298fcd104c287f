"""Writing the delivery log, and pruning it.

Only a new signed delivery earns a line of its own. Repeats of one are counted on one line, and
requests with no valid signature on one line a day for each cause. Lines go by age alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import F

from tools.base import clock
from tools.base.errors import Invalid
from tools.base.limits import DAY
from tools.base.text import shorten, storable
from turns.models import Agent
from turns.models.webhook import MOST_COUNTED, WebhookCause, WebhookDelivery, WebhookOutcome
from turns.triggers.webhooks.settings import WebhookSettings
from turns.triggers.webhooks.signatures import Signed, digest_of

PRUNED_AT_ONCE = 500
EVENT_NAME = re.compile(r"[A-Za-z0-9_.:/-]{1,100}")


@dataclass(frozen=True)
class Result:
    outcome: WebhookOutcome
    cause: WebhookCause | None = None
    turn_id: UUID | None = None
    event: str = ""
    fault: Invalid | None = None
    """For the sender alone, as it may quote the payload."""
    faulty_fields: list[str] = field(default_factory=list)


def log(name: str, hook: WebhookSettings, result: Result, signed: Signed | None = None) -> Result:
    now, expires_at = clock.now(), clock.after(hook.log_days * DAY)
    # An erasure blanks the id on the turn's first line, and a repeat must not bring it back.
    keeps_id = not (result.outcome == WebhookOutcome.REPEATED and result.turn_id)
    line, is_new = WebhookDelivery.objects.get_or_create(
        likeness=digest_of(f"{name} {hook.agent} {_likeness(result, signed)}"),
        defaults={
            "hook": name,
            "agent": Agent.objects.filter(name=hook.agent).first(),
            "outcome": result.outcome,
            "cause": result.cause or "",
            "delivery_id": shorten(storable(signed.id), 255) if signed and keeps_id else "",
            "id_digest": signed.id_digest if signed else "",
            "event": result.event if EVENT_NAME.fullmatch(result.event) else "",
            "faulty_fields": result.faulty_fields,
            "turn_id": result.turn_id,
            "created_at": now,
            "last_at": now,
            "expires_at": expires_at,
        },
    )
    if not is_new and line.count < MOST_COUNTED:
        again = WebhookDelivery.objects.filter(pk=line.pk)
        again.update(count=F("count") + 1, last_at=now, expires_at=expires_at)
    return result


def _likeness(result: Result, signed: Signed | None) -> str:
    """Nothing that is unsigned enters it, so nobody can earn more lines by varying a header."""
    subject = (signed.payload_digest or signed.id_digest) if signed else clock.now().date()
    return f"{result.outcome} {result.cause} {result.turn_id or subject}"


def prune_webhook_log() -> Iterator[None]:
    """It yields after each transaction, as the other work of retention does."""
    old = WebhookDelivery.objects.expired()
    while some := list(old.values_list("pk", flat=True)[:PRUNED_AT_ONCE]):
        old.filter(pk__in=some).delete()
        yield
