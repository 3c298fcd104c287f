"""The files that the console and the API hand out, in constant memory."""

import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import IO
from uuid import UUID

from asgiref.sync import sync_to_async
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from agentops.console.audit.spreadsheet import as_csv
from approvals.models import User
from tools.base import clock
from turns.audit.exporting import export_heads, export_turn
from turns.audit.search import Search, require_auditor

JSON_LINES = "application/jsonl"
CSV = "text/csv"
CHUNK = 2**16


def bundle(request: HttpRequest, user: User, turn_id: UUID) -> StreamingHttpResponse:
    chunks = _spooled(partial(export_turn, turn_id, actor=user))
    return attachment(request, chunks, f"turn-{turn_id}.jsonl", JSON_LINES)


def heads(request: HttpRequest, user: User) -> StreamingHttpResponse:
    chunks = _spooled(partial(export_heads, actor=user))
    return attachment(request, chunks, f"heads-{_now()}.jsonl", JSON_LINES)


def spreadsheet(request: HttpRequest, user: User, search: Search) -> StreamingHttpResponse:
    require_auditor(user)  # Now, while we can still answer with a refusal.
    return attachment(request, as_csv(search, user), f"audit-{_now()}.csv", CSV)


def _spooled(write: Callable[[IO[bytes]], object]) -> Iterator[bytes]:
    """Written in full first, so that a slow reader holds no snapshot and a fault sends no file."""
    file = tempfile.SpooledTemporaryFile(CHUNK * 16)  # noqa: SIM115 The reader closes it.
    try:
        write(file)
    except BaseException:
        file.close()
        raise

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, CHUNK), b"")

    return chunks()


def attachment(
    request: HttpRequest, chunks: Iterator[bytes], name: str, media_type: str
) -> StreamingHttpResponse:
    # Under ASGI, Django would read a plain iterator into memory before it sent anything.
    content = _awaited(chunks) if hasattr(request, "scope") else chunks
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)


async def _awaited(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    following = sync_to_async(lambda: next(chunks, None))
    while (chunk := await following()) is not None:
        yield chunk


def _now() -> str:
    return f"{clock.now():%Y%m%dT%H%M%SZ}"
