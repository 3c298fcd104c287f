"""A change to many files, cut to fit. Small files are shown whole before a large one gets more."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from tools.base import canonical
from tools.base.secrets import scrub
from tools.base.text import storable
from tools.previews.kinds import ChangedFile, PatchPreview

Line = tuple[str, int | None, int | None, str]

MOST_FILES, MOST_LINES = 500, 4000
HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


def drawn_patch(preview: PatchPreview, room: int) -> dict[str, Any]:
    """`room` is in bytes of JSON."""
    files: list[dict[str, Any]] = []
    for file in preview.files[:MOST_FILES]:
        listed = asdict(file) | {"path": storable(file.path), "old_path": storable(file.old_path)}
        del listed["hunks"]
        if (size := _size(listed) + 40) > room:
            break
        files.append(listed)
        room -= size
    lines_left = MOST_LINES
    by_size = sorted(zip(preview.files, files, strict=False), key=lambda pair: len(pair[0].hunks))
    for done, (file, listed) in enumerate(by_size):
        waiting = len(by_size) - done
        lines = _fitting(file, room // waiting, lines_left // waiting)
        shown = sum(line[0] in "+-" for line in lines)
        listed |= {"lines": lines, "left_out": file.added + file.removed - shown}
        room, lines_left = room - sum(map(_size, lines)), lines_left - len(lines)
    return {
        "kind": "patch",
        "files": files,
        "count": len(preview.files),
        "added": sum(file.added for file in preview.files),
        "removed": sum(file.removed for file in preview.files),
        "files_left_out": len(preview.files) - len(files),
        "lines_left_out": sum(file["left_out"] for file in files),
        "binaries": sum(file.is_binary for file in preview.files),
        "warning": preview.warning,
        "command": preview.command,
    }


def _fitting(file: ChangedFile, room: int, most: int) -> list[Line]:
    lines: list[Line] = []
    for line in _lines(storable(scrub(file.hunks))):
        if (room := room - _size(line)) < 0 or len(lines) == most:
            break
        lines.append(line)
    return lines


def _lines(hunks: str) -> Iterator[Line]:
    """As those of a one-file diff: a sign, the numbers before and after, and the text."""
    before = after = 0
    for row, following in pairwise(hunks.split("\n")):
        if start := HUNK.match(row):
            before, after = int(start[1]), int(start[2])
            if before > 1:
                yield ("…", None, None, "")
        elif (sign := row[:1]) in (" ", "+", "-"):
            text = row[1:] if following.startswith("\\") else f"{row[1:]}\n"
            yield (sign, None if sign == "+" else before, None if sign == "-" else after, text)
            before, after = before + (sign != "+"), after + (sign != "-")


def _size(value: object) -> int:
    return len(canonical.dumps(value).encode()) + 1
