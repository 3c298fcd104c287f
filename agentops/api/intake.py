"""Refusing an oversize body while it arrives.

Daphne stores a whole body before it calls the application, however large it is, so no middleware
can do this.
"""

from typing import Any

from daphne.http_protocol import WebRequest
from django.http import HttpResponse

from agentops.api.problems import too_large, too_large_message
from tools.base.limits import limits

LINGER_SECONDS = 10


class BoundedRequest(WebRequest):  # type: ignore[misc]
    received_bytes = 0
    is_refused = False

    def __init__(self, *args: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False)  # Django parses forms itself.

    @property
    def has_files(self) -> bool:
        return bool((self.getHeader(b"Content-Type") or b"").lower().startswith(b"multipart/"))

    @property
    def most_bytes(self) -> int:
        """Django holds the rest of a form with files to `request_bytes`."""
        return limits().request_bytes + (limits().upload_bytes if self.has_files else 0)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length and length > self.most_bytes:
            self.requestHeaders.removeHeader(b"Expect")  # Or Twisted would invite the body.
            self.refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received_bytes += len(data)
        if self.is_refused:
            return
        if self.received_bytes > self.most_bytes:
            self.refuse()
        else:
            super().handleContentChunk(data)

    def process(self) -> None:
        if self.is_refused:
            self.channel.loseConnection()
        else:
            super().process()

    def refuse(self) -> None:
        """Answer now, but close later: a client that is still sending would see only a reset."""
        self.is_refused = True
        answer: HttpResponse = too_large(has_files=self.has_files)
        if b"text/html" in (self.getHeader(b"Accept") or b""):  # A person, with a form.
            answer = HttpResponse(
                too_large_message(has_files=self.has_files), "text/plain", status=413
            )
        answer["Content-Length"], answer["Connection"] = len(answer.content), "close"
        self.channel.write(b"HTTP/1.1 413 Content Too Large\r\n" + answer.serialize())
        self.channel.callLater(LINGER_SECONDS, self.channel.loseConnection)


def bound_requests(factory: Any) -> None:
    """Make Daphne's HTTP factory use `BoundedRequest`. It has no setting for that."""
    build = factory.buildProtocol

    def build_bounded(address: object) -> Any:
        protocol = build(address)
        protocol.requestFactory = BoundedRequest
        return protocol

    factory.buildProtocol = build_bounded
