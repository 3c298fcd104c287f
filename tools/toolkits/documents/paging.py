"""A long document, a piece at a time. Offsets count characters."""

import json
from bisect import bisect_right

from tools.base.limits import limits
from tools.declaration.errors import ToolError
from tools.toolkits.documents.library import Document

_SPARE_BYTES = 200


def piece_of(
    document: Document, offset: int, page: int | None, length: int | None
) -> dict[str, object]:
    """Without a length, as much as a model is shown whole."""
    whole, described = document.text.whole, document.described()
    start = offset or _start_of(document, page)
    if start > len(whole):
        raise ToolError(f"The offset is past the end: the text has {len(whole):,} characters.")
    room = limits().inline_result_bytes - _size(described) - _SPARE_BYTES
    text = whole[start : start + length] if length else _fitting(whole, start, max(room, 100))
    end = start + len(text)
    return described | {
        "text": text,
        "offset": start,
        "page": document.text.page_at(start),
        "next_offset": end if end < len(whole) else None,
    }


def _start_of(document: Document, page: int | None) -> int:
    if page is None or page == 1:
        return 0
    if (pages := document.text.pages) is None:
        raise ToolError("Only a PDF has pages. Give an offset instead.")
    if page > pages:
        raise ToolError(f"There is no page {page}: the last is {pages}.")
    return document.text.whole.index("[", document.text.spans[page - 2].end)  # Of its label.


def _fitting(whole: str, start: int, room: int) -> str:
    most = whole[start : start + room]
    text = most[: bisect_right(range(1, len(most) + 1), room, key=lambda end: _size(most[:end]))]
    line_end = text.rfind("\n") + 1
    is_cut = start + len(text) < len(whole)
    return text[:line_end] if is_cut and line_end > len(text) * 0.75 else text


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())
