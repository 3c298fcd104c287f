"""Proving who sent a delivery. Until that is done, nothing in it is read or kept."""

import hashlib
import hmac
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tools.base.credentials import MissingCredential, read_credential
from turns.models.webhook import WebhookCause
from turns.outbound.signing import signing_key
from turns.triggers.webhooks.settings import WebhookSettings

FORM = b"payload="


class Unproven(Exception):
    def __init__(self, cause: WebhookCause) -> None:
        self.cause = cause


@dataclass(frozen=True)
class Signed:
    id: str
    content: bytes
    payload_digest: str = ""
    """Set where the id is not signed, so that only the payload can tell a replay."""
    event: str | None = None
    """None: the payload names it."""

    @property
    def id_digest(self) -> str:
        return digest_of(self.id)

    @property
    def key(self) -> str:
        """Its turn's idempotency key, by which a search finds the turn."""
        return self.id if len(self.id) <= 255 and self.id.isprintable() else self.id_digest


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def verify(hook: WebhookSettings, body: bytes, headers: Mapping[str, str]) -> Signed:
    try:
        keys = [current_key(hook)]
    except MissingCredential:
        raise Unproven(WebhookCause.NO_SECRET) from None
    with suppress(MissingCredential):  # Emptying it is how a rotation ends.
        keys.append(_key(hook, hook.previous_secret_env, hook.previous_secret_file))
    check = _as_github if hook.signature == "github" else _as_standard
    return check(keys, body, {name.lower(): value for name, value in headers.items()})


def current_key(hook: WebhookSettings) -> bytes:
    return _key(hook, hook.secret_env, hook.secret_file)


def _key(hook: WebhookSettings, variable: str | None, file: str | None) -> bytes:
    if hook.signature == "github":
        return read_credential("signing secret", variable, file).encode()
    return signing_key(variable, file)


def _as_standard(keys: list[bytes], body: bytes, headers: dict[str, str]) -> Signed:
    for key in keys:
        try:
            Webhook(key).verify(body, headers, json_parse=False)
        except WebhookVerificationError as error:
            if "timestamp" in str(error):  # It has one class for every fault.
                raise Unproven(WebhookCause.BAD_TIMESTAMP) from None
        else:
            return Signed(headers["webhook-id"], body)
    raise Unproven(WebhookCause.BAD_SIGNATURE)


def _as_github(keys: list[bytes], body: bytes, headers: dict[str, str]) -> Signed:
    given = headers.get("x-hub-signature-256", "").encode(errors="replace")
    expected = (f"sha256={hmac.digest(key, body, 'sha256').hex()}".encode() for key in keys)
    if not any(hmac.compare_digest(given, each) for each in expected):
        raise Unproven(WebhookCause.BAD_SIGNATURE)
    if body.startswith(FORM):  # The body is signed, and its Content-Type is not.
        body = unquote_to_bytes(body.removeprefix(FORM).replace(b"+", b" "))
    digest = hashlib.sha256(body).hexdigest()
    delivery_id = headers.get("x-github-delivery") or digest
    return Signed(delivery_id, body, digest, headers.get("x-github-event", ""))
