"""Outside text in our own Markdown, where it must not pass for our words."""

import re
from collections.abc import Sequence

from tools.base.text import shorten, visible
from turns.coding.checks import Check


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())


def code(text: str) -> str:
    line = visible(shorten(" ".join(text.splitlines()), 500))
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def check_lines(checks: Sequence[Check]) -> str:
    return "\n".join(f"- {code(each.command)}: {' '.join(each.ending.split())}" for each in checks)
