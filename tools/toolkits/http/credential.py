"""A service's credential: the header that carries it, and hiding it wherever it comes back."""

import base64
import re
from typing import Any

from tools.base.credentials import MissingCredential, read_credential
from tools.base.secrets import SHORTEST_SCRUBBED
from tools.declaration.errors import ToolError
from tools.toolkits.http.settings import ServiceSettings

HIDDEN = "[credential]"


class Credential:
    """Read afresh for each request, so that its file can be rotated."""

    def __init__(self, service: str, settings: ServiceSettings) -> None:
        self.headers: dict[str, str] = {}
        self._echo: re.Pattern[str] | None = None
        if not (settings.token_env or settings.token_file):
            return
        try:
            token = read_credential(f"token for {service}", settings.token_env, settings.token_file)
        except MissingCredential as error:
            raise ToolError(str(error)) from None
        prefix, sent = _presented(token, settings)
        self.headers[settings.token_header] = value = f"{prefix} {sent}".strip()
        secrets = [each for each in (sent, token) if len(each) >= SHORTEST_SCRUBBED] or [value]
        self._echo = re.compile("|".join("".join(map(_spellings, each)) for each in secrets))

    def hidden(self, value: Any) -> Any:
        """Text or JSON data without the credential, which error pages and debug views echo."""
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.hidden, value))
        return self._echo.sub(HIDDEN, value) if self._echo and isinstance(value, str) else value


def _presented(token: str, settings: ServiceSettings) -> tuple[str, str]:
    if settings.username:
        return "Basic", base64.b64encode(f"{settings.username}:{token}".encode()).decode()
    if settings.token_prefix is not None:
        return settings.token_prefix.strip(), token
    return "Bearer" if settings.token_header.lower() == "authorization" else "", token


def _spellings(character: str) -> str:
    """A pattern for it as it is, or as a URL, JSON or HTML escapes it."""
    if character.isalnum():
        return character
    code = ord(character)
    plain = "[ +]" if character == " " else re.escape(character)
    escapes = rf"%(?:25)?{code:x}|\\u00{code:x}|&#0*{code};|&#x0*{code:x};|&[a-z]{{2,6}};"
    return rf"(?i:{escapes}|\\?{plain})"
