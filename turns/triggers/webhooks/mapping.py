"""From a payload to what an agent is asked, or to the reason why it is asked nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from turns.models.webhook import WebhookCause
from turns.triggers.webhooks.paths import ABSENT, fill, only_path, paths_in, value_at
from turns.triggers.webhooks.settings import WebhookSettings
from turns.triggers.webhooks.signatures import Signed

Payload = dict[str, Any]


@dataclass(frozen=True)
class Asked:
    message: str
    input: dict[str, Any]
    session: str | None


def read_payload(signed: Signed) -> Payload:
    payload = canonical.loads(signed.content)
    if not isinstance(payload, dict):
        raise Invalid("The body must be a JSON object.", code="invalid_json")
    return payload


def event_of(signed: Signed, payload: Payload) -> str:
    """Such as `ticket.created`, or from GitHub `push` and `issues.opened`."""
    parts = [payload.get("type")] if signed.event is None else [signed.event, payload.get("action")]
    return ".".join(part for part in parts if isinstance(part, str))


def reason_to_ignore(
    hook: WebhookSettings, signed: Signed, payload: Payload
) -> WebhookCause | None:
    if signed.event == "ping":
        return WebhookCause.PING
    names = (event_of(signed, payload), signed.event or "")
    if hook.events and not any(fnmatchcase(name, each) for name in names for each in hook.events):
        return WebhookCause.OTHER_EVENT
    for path, choices in hook.when.items():
        if not any(_is_same(value_at(payload, path), each) for each in choices):
            return WebhookCause.NO_MATCH
    return None


def asked_by(hook: WebhookSettings, payload: Payload, form: Mapping[str, Any]) -> Asked:
    """`form` has the schema of each of the agent's fields."""
    given = payload if hook.input is None else _input(hook.input, payload, form)
    canonical.refuse_nul(given, ())
    session = _session(hook.session, payload) if hook.session else None
    return Asked(_text("message", hook.message, payload), given | hook.constants, session)


def _is_same(value: object, wanted: object) -> bool:
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def _input(patterns: Mapping[str, str], payload: Payload, form: Mapping[str, Any]) -> Payload:
    found = {}
    for name, pattern in patterns.items():
        path = only_path(pattern)
        value = value_at(payload, path) if path else _text(name, pattern, payload)
        is_number = type(value) in (int, float, Decimal)
        if value is not ABSENT and value is not None:  # The agent's form says if it may be missing.
            found[name] = _spelt(value) if is_number and _takes_text(form.get(name, {})) else value
    return found


def _takes_text(schema: Mapping[str, Any]) -> bool:
    """One system's numeric id is another's text."""
    return {each.get("type") for each in schema.get("anyOf", [schema])} - {"null"} == {"string"}


def _session(pattern: str, payload: Payload) -> str:
    for path in paths_in(pattern):
        if value_at(payload, path) in (None, ""):  # Or strangers would share a conversation.
            raise Invalid.field("session", f"The payload's {path} is empty.")
    return _text("session", pattern, payload)


def _text(field: str, pattern: str, payload: Payload) -> str:
    def text_at(path: str) -> str:
        if (value := value_at(payload, path)) is ABSENT:
            raise Invalid.field(field, f"The payload has no {path}.")
        return "" if value is None else _spelt(value)

    return fill(pattern, text_at)


def _spelt(value: object) -> str:
    if isinstance(value, Decimal):
        return format(value, "f")
    return value if isinstance(value, str) else canonical.dumps(value)
