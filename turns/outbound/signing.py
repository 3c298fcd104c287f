"""Signatures as in Standard Webhooks."""

from datetime import UTC, datetime

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from turns.outbound.credentials import read_secret
from turns.outbound.errors import Outage
from turns.outbound.posting import Receiver


def signed_headers(to: Receiver, message_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)  # Not our replaceable clock: the receiver compares it with its own.
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": _signer(to).sign(message_id, now, body),
    }


def _signer(to: Receiver) -> Webhook:
    try:
        return Webhook(read_secret("signing secret", to.secret_env, to.secret_file))
    except (ValueError, EmptyWebhookSecretError):
        place = to.secret_env or to.secret_file
        raise Outage(f"The signing secret in {place} must be whsec_ and then Base64.") from None
