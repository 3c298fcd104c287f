"""One POST of JSON to a channel's URL."""

from django.conf import settings

from turns.notifications.settings import ChannelSettings
from turns.outbound import posting
from turns.outbound.signing import signed_headers


def post(channel: ChannelSettings, body: bytes, *, signed_as: str = "") -> None:
    """`signed_as` is the id of a message that is to be signed."""
    headers = signed_headers(channel, signed_as, body) if signed_as else {}
    posting.post(channel, body, headers, timeout=settings.NOTIFICATIONS.timeout_seconds)
