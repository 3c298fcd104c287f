"""What `find` needs to know of a pattern of paths, to send back little that does not fit it."""

import re
from itertools import takewhile

from tools.workspaces.local.globbing import ANY_FOLDERS
from tools.workspaces.paths import normal

PIECES = re.compile(r"\[!?+.[^\]]*\]|.", re.DOTALL)


def reach(pattern: str) -> tuple[str, int | None]:
    """The folder under which all that fits lies, and how far under it if that is known."""
    parts = normal(pattern).split("/")
    plain = list(takewhile(lambda part: not set("*?[") & set(part), parts[:-1]))
    return "/".join([".", *plain]), None if ANY_FOLDERS in parts else len(parts) - len(plain)


def expression(pattern: str) -> str:
    """For `find . -regextype posix-extended -regex`."""
    *folders, name = normal(pattern).split("/")
    above = "".join("([^/]+/)*" if each == ANY_FOLDERS else f"{_name(each)}/" for each in folders)
    return rf"\./{above}{'.+' if name == ANY_FOLDERS else _name(name)}"


def _name(part: str) -> str:
    return "".join(map(_piece, PIECES.findall(part)))


def _piece(piece: str) -> str:
    if len(piece) > 1:
        return re.sub(r"^\[!", "[^", piece)
    return {"*": "[^/]*", "?": "[^/]"}.get(piece) or re.sub(r"[.+^$|(){\[\\]", r"\\\g<0>", piece)
