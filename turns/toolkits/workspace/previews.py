"""What a reviewer sees of a write: the file's own diff, where it is short enough to make.

A preview may show only what the action's hash covers. The facts hold digests and no content, so
the facts hook leaves the content here, and it is taken only under those very digests.
"""

import threading
from contextlib import suppress

from tools.base.text import shorten
from tools.declaration.own_rule import Facts
from tools.previews.kinds import DiffPreview
from tools.workspaces.editing import Text
from tools.workspaces.errors import WorkspaceError

LONGEST_SHOWN = 100_000

_last = threading.local()


def keep_sides(facts: Facts, before: bytes | None, after: bytes) -> None:
    sides = (before or b"", after)
    is_short = max(map(len, sides)) <= LONGEST_SHOWN
    _last.sides = {(facts["before"], facts["after"]): sides} if is_short else {}


def whole_diff(facts: Facts) -> DiffPreview | None:
    kept, path = vars(_last).pop("sides", {}), facts["path"]
    if sides := kept.get((facts["before"], facts["after"])):
        with suppress(WorkspaceError):  # One of them is binary.
            before, after = (Text.of(path, each).readable for each in sides)
            if before != after:
                return DiffPreview(before, after, title=path)
    return None


def partial_diff(before: str, after: str, title: str) -> DiffPreview:
    return DiffPreview(shorten(before, LONGEST_SHOWN), shorten(after, LONGEST_SHOWN), title=title)
