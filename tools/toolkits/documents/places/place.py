"""What a folder and the uploads have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from tools.toolkits.documents.errors import Unreadable

Names = tuple[str, ...]
"""The parts of a path, after the place's own name."""


@dataclass(frozen=True)
class Entry:
    names: Names
    refusal: str = ""
    """Set for a folder that was not entered."""


class Place(Protocol):
    def entries(self, names: Names) -> Iterator[Entry]: ...

    def read(self, names: Names, most_bytes: int) -> bytes: ...


def too_large(most_bytes: int) -> Unreadable:
    return Unreadable(f"It is larger than {most_bytes:,} bytes (documents.file_bytes).")
