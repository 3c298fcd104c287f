"""How the console and the API hand out a file."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from tools.base import clock
from tools.base.text import visible

BYTES, CSV, JSON_LINES = "application/octet-stream", "text/csv", "application/jsonl"
TEXT = "text/plain; charset=utf-8"
INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}
"""A tool or a stranger may have written the content, so no browser may run it as our page."""


def download(content: bytes | str, name: str, media_type: str = BYTES) -> HttpResponse:
    return HttpResponse(content, media_type, headers=_headers(name))


def streamed_download(
    request: HttpRequest, chunks: Iterator[bytes], name: str, media_type: str
) -> StreamingHttpResponse:
    """Of text in UTF-8, in constant memory."""
    # Under ASGI, Django would read a plain iterator into memory before it sent anything.
    content = _awaited(chunks) if hasattr(request, "scope") else chunks
    return StreamingHttpResponse(content, f"{media_type}; charset=utf-8", headers=_headers(name))


def stamped(stem: str, ending: str) -> str:
    """A name for a file that tells how things stand now."""
    return f"{stem}-{clock.now():%Y%m%dT%H%M%SZ}{ending}"


def _headers(name: str) -> dict[str, str]:
    # A hidden character could make "fdp.exe" read as "exe.pdf".
    return INERT | {"Content-Disposition": content_disposition_header(True, visible(name)) or ""}


async def _awaited(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    following = sync_to_async(lambda: next(chunks, None))
    while (chunk := await following()) is not None:
        yield chunk
