"""A cell as JSON, with nothing rounded. Bytes are spelt {"hex": "00ff"}, in both directions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tools.base import canonical
from tools.base.text import shorten
from tools.declaration.errors import ToolError

Row = dict[str, Any]


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def plain(cell: object) -> Any:
    match cell:
        case bytes():
            return {"hex": cell.hex()}
        case Decimal():
            return format(cell, "f")
        case float() if not math.isfinite(cell):
            return str(Decimal(cell))
        case list():
            return [plain(each) for each in cell]
        case dict():
            return {key: plain(each) for key, each in cell.items()}
    return cell


def is_bytes(value: object) -> bool:
    return isinstance(value, dict) and list(value) == ["hex"]


def as_bytes(value: dict[str, Any]) -> bytes:
    try:
        return bytes.fromhex(value["hex"])
    except (TypeError, ValueError):
        raise ToolError('Write bytes as pairs of hex digits, like {"hex": "00ff"}.') from None


def spelt(value: object) -> str:
    """For a message."""
    return shorten(canonical.spell(value), 80)


def first_rows(
    columns: list[str], source: Iterable[Sequence[Any] | None], most_rows: int, most_bytes: int
) -> Rows:
    """Take rows until a limit is reached. None stands for one that was too large to fetch."""
    rows: list[list[Any]] = []
    room = most_bytes
    for cells in source:
        if len(rows) == most_rows:
            return Rows(columns, rows, truncated=True)
        row = [plain(cell) for cell in cells or ()]
        room -= len(canonical.spell(row).encode())
        if cells is None or room < 0:
            if not rows:
                raise ToolError(f"One row is larger than {most_bytes:,} bytes (max_bytes).")
            return Rows(columns, rows, truncated=True)
        rows.append(row)
    return Rows(columns, rows, truncated=False)
