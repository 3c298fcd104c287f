"""Which failures of a call prove that nothing happened. Any other leaves a write in doubt."""

import re
from http import HTTPStatus

import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND

from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.mcp.transports import Exchange

REFUSALS = (INVALID_PARAMS, METHOD_NOT_FOUND, HEADER_MISMATCH)
NOT_NOW = (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
NEVER = (HTTPStatus.FORBIDDEN, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
# Some servers also answer "invalid params" when their own result breaks their output schema.
ABOUT_THE_RESULT = re.compile(r"structured content|output (schema|validation)", re.IGNORECASE)


class OutcomeUnknown(Exception):
    """The server had the call, and did not say that it left things as they were."""


def failure_of(error: MCPError, seen: Exchange, said: str, *, writes: bool) -> Exception:
    """`said` is the error's message, fit to be stored."""
    if not seen.has_progressed and (proof := _proof_of_nothing(error, seen, said)):
        return proof
    if isinstance(error, ConnectionClosedError):
        message = f"The MCP server went away before it answered. {said}"
        return OutcomeUnknown(message) if writes else Retryable(message)
    if seen.status and seen.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        message = f"The MCP server answered HTTP {seen.status}. {said}"
        return OutcomeUnknown(message) if writes else Retryable(message)
    message = f"The MCP server answered with error {error.code}: {said}"
    return OutcomeUnknown(message) if writes else ToolError(message)


def _proof_of_nothing(error: MCPError, seen: Exchange, said: str) -> Exception | None:
    # With a status, it was only the attempt to resume the answer that could not connect.
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout) and not seen.status:
        return Retryable("The MCP server does not accept connections.")
    if isinstance(error, SessionNotFoundError):
        return Retryable("The MCP server has forgotten our session.")
    if seen.status in NOT_NOW:
        message = f"The MCP server answered HTTP {seen.status}."
        return Retryable(message, retry_after=seen.retry_after)
    if seen.status in NEVER:
        return ToolError(f"The MCP server refused the call with HTTP {seen.status}.")
    if error.code in REFUSALS and not ABOUT_THE_RESULT.search(said):
        return ToolError(f"The MCP server refused the call: {said}")
    return None
