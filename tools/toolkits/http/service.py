"""Making a call, and saying what is known about it afterwards.

ToolError and Retryable promise that nothing happened. Whenever a write may have, it is Unanswered.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.secrets import scrub
from tools.base.text import shorten
from tools.declaration.context import ToolContext
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.http import wire
from tools.toolkits.http.calls import JSON, Call, as_text
from tools.toolkits.http.charsets import declared_charset, is_text, text_of
from tools.toolkits.http.credential import Credential
from tools.toolkits.http.settings import ServiceSettings
from tools.toolkits.http.wire import Flaw

SHOWN_HEADERS = ("etag", "link", "location")
LONGEST_QUOTE = 1500
IN_PROGRESS = (409, 425)
SENT_ELSEWHERE = (307, 308)  # After any other redirect, a write may well be done.


class Unanswered(Exception):
    """The service did not say what became of the call. It fails a read, and doubts a write."""


@dataclass(frozen=True)
class Answer:
    """What came back, without the credential."""

    status: int
    headers: dict[str, str]
    body: Any = None
    note: str = ""
    """Why there is no body."""
    is_broken_off: bool = False
    retry_after: str | None = None

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def result(self) -> dict[str, Any]:
        extras = {"headers": self.headers, "note": self.note}
        return {"status": self.status, "body": self.body} | {k: v for k, v in extras.items() if v}


@dataclass(frozen=True)
class Service:
    name: str
    settings: ServiceSettings
    ca_file: Path | None

    async def read(self, call: Call, timeout: float) -> dict[str, Any]:
        answer = await self.ask(call, timeout)
        if not answer.is_success:
            raise self.failure_of_read(answer, self._quoted(answer))
        if answer.note:
            raise ToolError(answer.note)
        return answer.result

    async def write(
        self, ctx: ToolContext, call: Call, timeout: float, headers: dict[str, str]
    ) -> dict[str, Any]:
        keyed = headers | {"Idempotency-Key": ctx.idempotency_key}
        answer = await self._exchange(call, timeout, keyed)
        if answer.is_success:  # It is done, even if the rest of the answer is of no use.
            return answer.result
        message = self._quoted(answer)
        if answer.status == 429:
            raise Retryable(message, retry_after=answer.retry_after)
        if answer.status in IN_PROGRESS and ctx.attempt > 1:  # Perhaps busy with the first.
            raise Unanswered(message)
        if 400 <= answer.status < 500 or answer.status in SENT_ELSEWHERE:
            raise ToolError(message)
        raise Unanswered(message)

    async def ask(self, call: Call, timeout: float) -> Answer:
        """A read's answer, whatever its status. One that got lost can be asked for again."""
        try:
            answer = await self._exchange(call, timeout, {})
        except Unanswered as error:
            raise Retryable(str(error)) from None
        if answer.is_success and answer.is_broken_off:
            raise Retryable(answer.note)
        return answer

    def failure_of_read(self, answer: Answer, message: str) -> Exception:
        if answer.status in (429, 503):
            return Retryable(message, retry_after=answer.retry_after)
        return ToolError(message) if answer.status < 500 else Unanswered(message)

    async def _exchange(self, call: Call, timeout: float, own: dict[str, str]) -> Answer:
        credential = Credential(self.name, self.settings)
        headers = httpx2.Headers(wire.HEADERS | {"Accept": f"{JSON}, */*;q=0.5"})
        typed = {"Content-Type": call.media_type} if call.media_type else {}
        for more in (self.settings.headers, credential.headers, typed, own):
            headers.update(more)
        url = self.settings.base_url + call.target
        try:
            reply = await wire.exchange(
                httpx2.Request(call.method, url, headers=headers, content=call.content),
                deadline=wire.deadline_within(timeout),
                most_bytes=self.settings.response_bytes,
                ca_file=self.ca_file,
            )
        except wire.NotSent as error:
            raise Retryable(f"{self.name} could not be reached. {error}") from None
        except wire.NoAnswer as error:
            cause = credential.hidden(str(error))  # It quotes an answer that is not HTTP.
            raise Unanswered(f"{self.name} did not answer. {cause}") from None
        body, note = self._body(reply, credential)
        shown = {name: reply.headers[name] for name in SHOWN_HEADERS if name in reply.headers}
        is_broken_off = reply.flaw in (Flaw.BROKEN_OFF, Flaw.TOO_SLOW)
        after = reply.headers.get("retry-after")
        return Answer(reply.status, credential.hidden(shown), body, note, is_broken_off, after)

    def _body(self, reply: wire.Reply, credential: Credential) -> tuple[Any, str]:
        """A part is never shown: it could end in the middle of a number, or of the credential."""
        if reply.flaw == Flaw.TOO_LARGE:
            limit = f"{self.settings.response_bytes:,} bytes (http.{self.name}.response_bytes)"
            return None, f"The answer of {self.name} is larger than {limit}."
        if reply.flaw:
            return None, f"The answer of {self.name} {reply.flaw.value}."
        if not reply.content:
            return None, ""
        is_markup = reply.media_type.endswith(("xml", "html"))
        declared = declared_charset(reply.content) if is_markup else None
        text = credential.hidden(text_of(reply.content, reply.charset, declared))
        if not is_text(reply.media_type, text):
            return None, f"The answer of {self.name} is neither JSON nor text."
        if not wire.is_json(reply.media_type):
            return text, ""
        try:
            return credential.hidden(canonical.loads(text)), ""
        except Invalid as error:
            return (
                None,
                f"The answer of {self.name} cannot be read. {credential.hidden(str(error))}",
            )

    def _quoted(self, answer: Answer) -> str:
        said = f"{self.name} answered {status_in_words(answer.status)}."
        if 300 <= answer.status < 400 and (place := answer.headers.get("location")):
            return f"{said} It redirects to {shorten(place, 300)}, and no redirect is followed."
        if answer.body is None:
            return said
        return f"{said} {shorten(as_text(_scrubbed(answer.body)), LONGEST_QUOTE)}"


def status_in_words(status: int) -> str:
    return f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()


def _scrubbed(value: Any) -> Any:
    """The call's own secrets, before JSON's escapes or a cut make them unrecognisable."""
    if isinstance(value, dict):
        return {key: _scrubbed(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_scrubbed, value))
    return scrub(value) if isinstance(value, str) else value
