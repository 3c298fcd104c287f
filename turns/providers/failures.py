"""Every server's way of saying no, as one set of codes that each say what to do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tools.base.text import describe, shorten, storable
from turns.providers.access import Access, is_official, key_remedy, key_source, without_password
from turns.providers.interface import CONTEXT_FULL, SCHEMA_REFUSED, ModelError

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading an event of the wrong shape raises."""
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
SPENT = re.compile(
    "spend_limit|usage_limit|insufficient_quota|budget_exceeded|credit.balance"
    "|billing_(error|not_active|hard_limit|required)|specified api usage limits"
)
TOO_LONG = re.compile(
    "(prompt|input) (is )?too long|request too large|reduce the length of the messages"
    "|context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length"
    "|(exceed|greater than|longer than|overflow).{0,40}context (length|window|size|limit)"
    "|context.?(length|window|size).{0,20}exceeded|context length of only"
    "|input token count.{0,20} exceeds|`inputs` (tokens|must have less)"
)
ABOUT_THE_SCHEMA = re.compile("response_format|output_config|json.schema|grammar|structured output")
ABOUT_A_FILE = re.compile(
    r"(image|file|vision|multimodal).{0,40}(not|only) supported|not support (image|file|vision)"
    r"|unsupported content\[\]\.type"
)
SHORTEN = "Start a new one, or set the model's context_window_tokens as `agentops doctor` suggests."


@dataclass(frozen=True)
class Complaint:
    """An error response, or an error in mid-stream, which has its stream's status of 200."""

    status: int
    body: object
    headers: Mapping[str, str]

    @property
    def error(self) -> Mapping[str, object]:
        found = self.body[0] if isinstance(self.body, list) and self.body else self.body
        found = found.get("error") or found if isinstance(found, dict) else found
        return found if isinstance(found, dict) else {"message": found}

    @property
    def message(self) -> str:
        return str(self.error.get("message") or self.error.get("detail") or "")

    @property
    def words(self) -> str:
        """All that may name the cause. Few servers have a stable code for it."""
        named = [self.error.get(key) or "" for key in ("type", "code", "details", "metadata")]
        return " ".join([*map(str, named), self.message[:2000]]).lower()

    @property
    def meant_status(self) -> int:
        if self.status != 200:
            return self.status
        if isinstance(code := self.error.get("code"), int) and 400 <= code < 600:
            return code
        return STATUS_OF_TYPE.get(str(code)) or STATUS_OF_TYPE.get(str(self.error.get("type")), 500)


def refused(complaint: Complaint, access: Access, *, has_schema: bool = False) -> ModelError:
    detail = _quoted(complaint.message, access) or f"Its status was {complaint.status}."
    if lasting := _whatever_the_status(complaint, has_schema):
        return ModelError(lasting[0], f"{lasting[1]} {detail}")
    status = complaint.meant_status
    advice = complaint.headers.get("x-should-retry") if complaint.status != 200 else None
    if advice == "true" or (
        advice != "false" and (status in (408, 409, 429, 499) or status >= 500)
    ):
        return ModelError(
            "rate_limited" if status == 429 else "provider_unavailable",
            f"The provider cannot answer now. {detail}",
            retryable=True,
            retry_after=_asked_wait(complaint.headers),
        )
    code, remedy = _by_status(status, complaint.words, access, has_schema)
    return ModelError(code, f"{remedy} {detail}")


def unreachable(error: BaseException, access: Access) -> ModelError:
    where, cause = without_password(access.base_url), describe(error.__cause__ or error)
    message = f"The provider could not be reached at {where}. {_quoted(cause, access)}"
    return ModelError("provider_unreachable", message, retryable=True)


def too_slow(access: Access) -> ModelError:
    message = f"The provider fell silent. See timeout_seconds in [providers.{access.name}]."
    return ModelError("timeout", message, retryable=True)


def malformed(cause: str) -> ModelError:
    message = f"The provider's stream was malformed. Check its api and base_url. {cause}"
    return ModelError("malformed_stream", message, retryable=True)


def _whatever_the_status(complaint: Complaint, has_schema: bool) -> tuple[str, str] | None:
    """These also come as a 429 or a 500, but waiting will not help."""
    words, status = complaint.words, complaint.meant_status
    if status == 402 or SPENT.search(words):
        return "spend_cap", "The provider's spending limit is reached. Raise it there, and retry."
    if status == 413 or TOO_LONG.search(words):
        return CONTEXT_FULL, f"The conversation is too long. {SHORTEN}"
    if "content_filter" in words or "content_policy" in words or "invalid_prompt" in words:
        return "refusal", "The provider declined the request. Reword it."
    if has_schema and ABOUT_THE_SCHEMA.search(words):
        return SCHEMA_REFUSED, "The provider would not enforce the schema."
    if ABOUT_A_FILE.search(words):
        return "bad_request", "The model cannot read an attached file. Set its `reads`."
    return None


def _by_status(status: int, words: str, access: Access, has_schema: bool) -> tuple[str, str]:
    name, provider = access.name, access.provider
    if status in (401, 403) and not access.api_key:
        remedy = key_remedy(name, provider) if provider.needs_key is None else "Remove needs_key."
        return "missing_key", f"The provider {name} wants an API key. {remedy}"
    if status == 401 or "invalid_api_key" in words:
        return "bad_key", f"The provider refused the API key in {key_source(name, provider)}."
    if status == 403:
        return "not_permitted", "This API key may not make that request."
    if status == 404 or "model_not_found" in words:
        return "unknown_model", f"The provider does not know this model.{_url_hint(access)}"
    if status < 400 or status == 405:
        return "bad_request", f"The server is no model provider at this path.{_url_hint(access)}"
    if "max_completion_tokens" in words and ("unsupported" in words or "extra" in words):
        return "bad_request", "The provider refused the request. Set the model's max_tokens_field."
    if has_schema:  # Servers word this in too many ways. If it was not that, the retry will say.
        return SCHEMA_REFUSED, "The provider refused a request that had a schema."
    return "bad_request", "The provider refused the request."


def _url_hint(access: Access) -> str:
    if is_official(access.base_url):
        return ""
    usual = "usually ends" if access.provider.api == "openai" else "does not end"
    return f" Check its api too, and base_url, which for {access.provider.api} {usual} in /v1."


def _asked_wait(headers: Mapping[str, str]) -> object:
    try:
        return float(headers["retry-after-ms"]) / 1000
    except (KeyError, ValueError):
        return headers.get("retry-after")


def _quoted(text: str, access: Access) -> str:
    """Some servers repeat the key that they refuse. A short one is a dummy, and may be a word."""
    text = text.replace(access.api_key, "[the key]") if len(access.api_key) >= 8 else text
    return shorten(storable(" ".join(text.split())), 500)
