"""The session that a delivery joins.

A payload never names one outright. Each key ends in a random part, and is found again through the
hook's own receipts. So a payload cannot reach a person's session, and nobody can take a key first.
"""

import secrets

from tools.base import canonical
from turns.engine.locks import lock_session
from turns.models import SessionContext
from turns.models.webhook import WebhookReceipt
from turns.triggers.starting import Parties
from turns.triggers.webhooks.signatures import digest_of

LONGEST_SHOWN = 120


def session_for(receipt: WebhookReceipt, chosen: str | None, parties: Parties) -> str:
    """Call it in the transaction that saves the receipt with its turn."""
    if chosen is None:
        return f"{receipt.hook}:{secrets.token_hex(8)}"
    named = [parties.agent.pk, parties.requester.pk, chosen]
    receipt.session_digest = digest_of(canonical.spell(named))
    parties.lock()  # Or two first deliveries would each begin a session.
    if session := _open_session(receipt):
        return session.key
    shown = (each if each.isprintable() and each != "/" else "-" for each in chosen[:LONGEST_SHOWN])
    return f"{receipt.hook}:{''.join(shown)}:{secrets.token_hex(6)}"


def _open_session(receipt: WebhookReceipt) -> SessionContext | None:
    earlier = WebhookReceipt.objects.filter(
        hook=receipt.hook, session_digest=receipt.session_digest, turn__session__erased_at=None
    )
    session_id = earlier.values_list("turn__session", flat=True).last()
    session = lock_session(session_id) if session_id else None
    return None if session is None or session.erased_at else session
