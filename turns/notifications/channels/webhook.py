"""JSON for programs, signed as in Standard Webhooks."""

from dataclasses import asdict

from turns.notifications.channels.posting import post
from turns.notifications.settings import ChannelSettings
from turns.notifications.wording import Message
from turns.outbound.posting import encode

MOST_ENTRIES = 100


def send(channel: ChannelSettings, message: Message) -> None:
    notices = [{**asdict(each), "at": each.at.isoformat()} for each in message.entries]
    timestamp = message.created_at.isoformat()
    body = encode({"type": "notices", "timestamp": timestamp, "data": {"notices": notices}})
    post(channel, body, signed_as=message.id)
