"""Offsets count characters. Room counts bytes of JSON, which is what a prompt pays for."""

from bisect import bisect_right

from turns.engine.results import size_of


def page_of(text: str, offset: int, *, room: int) -> str:
    """As much as fits, and never nothing, so that following the pages always ends."""
    most = text[offset : offset + room]
    fitting = bisect_right(range(1, len(most) + 1), room, key=lambda end: size_of(most[:end]))
    page = most[: max(fitting, 1)]
    if offset + len(page) < len(text) and (line_end := page.rfind("\n")) >= len(page) * 0.75:
        return page[: line_end + 1]
    return page
