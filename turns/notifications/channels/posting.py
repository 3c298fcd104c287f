"""One POST of JSON to a channel's URL."""

from django.conf import settings

from turns.notifications.channels import errors
from turns.notifications.settings import ChannelSettings
from turns.outbound import posting
from turns.outbound.errors import Undelivered
from turns.outbound.posting import encode
from turns.outbound.signing import signed_headers

__all__ = ["encode", "post"]


def post(channel: ChannelSettings, body: bytes, *, signed_as: str = "") -> None:
    """`signed_as` is the id of a message that is to be signed."""
    try:
        headers = signed_headers(channel, signed_as, body) if signed_as else {}
        posting.post(channel, body, headers, timeout=settings.NOTIFICATIONS.timeout_seconds)
    except Undelivered as failure:
        kind = getattr(errors, type(failure).__name__)
        raise kind(str(failure), retry_after=failure.retry_after) from None
