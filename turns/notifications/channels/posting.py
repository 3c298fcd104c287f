"""One POST of JSON to a channel's URL, which no error may quote."""

import json
from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.conf import settings

from tools.base.settings import is_web_address
from turns.notifications.channels.credentials import read_secret
from turns.notifications.channels.errors import Outage, Unacceptable, Undelivered, unreachable
from turns.notifications.settings import ChannelSettings

UNAVAILABLE = (429, 502, 503, 504)
FINAL = (400, 410, 413)


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def encode(payload: object) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()


def post(channel: ChannelSettings, body: bytes, headers: Mapping[str, str] | None = None) -> None:
    url = channel.url or read_secret("URL", channel.url_env, channel.url_file)
    if not is_web_address(url):
        raise Outage(f"{channel.url_env or channel.url_file} does not hold an http or https URL.")
    usual = {"Content-Type": "application/json", "User-Agent": "AgentOps-Console"}
    request = Request(url, body, {**usual, **(headers or {})})
    try:
        opener = build_opener(_NoRedirects)
        opener.open(request, timeout=settings.NOTIFICATIONS.timeout_seconds).close()
    except HTTPError as answer:
        with answer:
            raise _refusal(answer.code, answer.headers.get("Retry-After")) from None
    except (OSError, HTTPException) as error:
        raise unreachable(error.reason if isinstance(error, URLError) else error) from None


def _refusal(status: int, retry_after: str | None) -> Undelivered:
    """By its status alone, as an answer's body often repeats the path."""
    message = f"The server answered with status {status}."
    if 300 <= status < 400:
        return Unacceptable(f"{message} Redirects are not followed, so give the final URL.")
    if status in FINAL:
        return Unacceptable(message)
    return (Outage if status in UNAVAILABLE else Undelivered)(message, retry_after=retry_after)
