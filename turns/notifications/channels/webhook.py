"""JSON for programs, signed as in Standard Webhooks."""

from dataclasses import asdict
from datetime import UTC, datetime

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from turns.notifications.channels.credentials import read_secret
from turns.notifications.channels.errors import Outage
from turns.notifications.channels.posting import encode, post
from turns.notifications.settings import ChannelSettings
from turns.notifications.wording import Message

MOST_ENTRIES = 100


def send(channel: ChannelSettings, message: Message) -> None:
    notices = [{**asdict(each), "at": each.at.isoformat()} for each in message.entries]
    timestamp = message.created_at.isoformat()
    body = encode({"type": "notices", "timestamp": timestamp, "data": {"notices": notices}})
    now = datetime.now(UTC)  # Not our replaceable clock: the receiver compares it with its own.
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": _signer(channel).sign(message.id, now, body),
    }
    post(channel, body, headers)


def _signer(channel: ChannelSettings) -> Webhook:
    try:
        return Webhook(read_secret("signing secret", channel.secret_env, channel.secret_file))
    except (ValueError, EmptyWebhookSecretError):
        place = channel.secret_env or channel.secret_file
        raise Outage(f"The signing secret in {place} must be whsec_ and then Base64.") from None
