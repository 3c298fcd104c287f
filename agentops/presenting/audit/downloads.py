"""The files of the audit record, for the console and the API."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse

from agentops.presenting.audit.spreadsheet import as_csv
from agentops.presenting.downloads import (
    CSV,
    JSON_LINES,
    stamped,
    streamed_download,
)
from approvals.models import User
from turns.audit.exporting import export_heads, export_turn
from turns.audit.search import Search, require_auditor

CHUNK = 2**16


def bundle(request: HttpRequest, user: User, turn_id: UUID) -> StreamingHttpResponse:
    chunks = _spooled(partial(export_turn, turn_id, actor=user))
    return streamed_download(request, chunks, f"turn-{turn_id}.jsonl", JSON_LINES)


def heads(request: HttpRequest, user: User) -> StreamingHttpResponse:
    chunks = _spooled(partial(export_heads, actor=user))
    return streamed_download(request, chunks, stamped("heads", ".jsonl"), JSON_LINES)


def spreadsheet(request: HttpRequest, user: User, search: Search) -> StreamingHttpResponse:
    require_auditor(user)  # Now, while we can still answer with a refusal.
    return streamed_download(request, as_csv(search, user), stamped("audit", ".csv"), CSV)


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
