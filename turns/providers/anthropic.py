"""The Messages API, through its SDK."""

from collections.abc import Callable

import anthropic
import anthropic.resources.messages  # Now, so that forked workers share it.
import httpx2

from tools.base.text import describe, shorten, storable
from turns.providers.access import access_to
from turns.providers.anthropic_body import body
from turns.providers.anthropic_stream import StreamedReply
from turns.providers.interface import ModelError, ModelRequest, Reply

TRANSIENT_STATUSES = {408, 409, 429}
TRANSIENT_TYPES = {"api_error", "overloaded_error", "rate_limit_error", "timeout_error"}
REMEDIES = {
    "authentication_error": ("bad_key", "The provider refused the API key."),
    "billing_error": ("spend_cap", "The provider's account cannot be billed."),
    "not_found_error": ("unknown_model", "The provider does not know this model."),
    "permission_error": ("not_permitted", "This API key may not make that request."),
}
STATUS_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
}


async def complete(request: ModelRequest, on_text: Callable[[str], None]) -> Reply:
    """Stream one reply. Retries are the engine's, so that they are recorded and survive a crash."""
    access = access_to(request.model)
    reply = StreamedReply(on_text)
    try:
        async with anthropic.AsyncAnthropic(
            api_key=access.api_key,
            base_url=access.provider.base_url,
            timeout=httpx2.Timeout(access.provider.timeout_seconds, connect=10),
            max_retries=0,
        ) as client:
            stream = await client.messages.create(**body(request))
            async for event in stream:
                reply.add(event.to_dict(warnings=False))
    except anthropic.APIStatusError as error:
        raise _from_status(error) from None
    except (anthropic.APIConnectionError, httpx2.TransportError) as error:
        message = f"The provider could not be reached. {describe(error.__cause__ or error)}"
        raise ModelError("provider_unreachable", message, retryable=True) from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        message = f"The provider's stream was malformed. {describe(error)}"
        raise ModelError("malformed_stream", message, retryable=True) from None
    return reply.finish()


def _from_status(error: anthropic.APIStatusError) -> ModelError:
    detail = shorten(storable(str(error.api_message or error.message)), 500)
    # It can come as a 429, but waiting will not help.
    if "spend_limit" in (error.error_code or ""):
        return ModelError("spend_cap", f"The provider's spending limit is reached. {detail}")
    status = error.status_code
    # An error in mid-stream has the stream's own status of 200, so only its type tells.
    if (
        status in TRANSIENT_STATUSES
        or status >= 500
        or (status == 200 and error.type in TRANSIENT_TYPES)
    ):
        return ModelError(
            "rate_limited" if status == 429 else "provider_unavailable",
            f"The provider cannot answer now. {detail}",
            retryable=True,
            retry_after=error.response.headers.get("retry-after"),
        )
    if "prompt is too long" in detail or status == 413:
        return ModelError(
            "context_full", f"The conversation is too long. Start a new one. {detail}"
        )
    kind = STATUS_TYPES.get(status, str(error.type))
    code, remedy = REMEDIES.get(kind, ("bad_request", "The provider refused the request."))
    return ModelError(code, f"{remedy} {detail}")
