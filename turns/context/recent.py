"""The entries of turns that this process has lately read, so that each is built only once."""

import threading
from collections import OrderedDict
from uuid import UUID

from turns.context.entries import Entry
from turns.models.context import Place

Key = tuple[UUID, int, Place]
"""A turn, its last event and where reading began. Every change is an event, so none goes stale."""


class RecentTurns:
    def __init__(self, most_tokens: int) -> None:
        self._room, self._lock = most_tokens, threading.Lock()
        self._kept: OrderedDict[Key, list[Entry]] = OrderedDict()

    def get(self, key: Key) -> list[Entry] | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def put(self, key: Key, entries: list[Entry]) -> None:
        """A file is read afresh each time, as it can expire with another turn."""
        with self._lock:
            if key not in self._kept and not any(each.has_files for each in entries):
                self._kept[key] = entries
                self._room -= _size(entries)
            while self._room < 0:
                self._room += _size(self._kept.popitem(last=False)[1])


def _size(entries: list[Entry]) -> int:
    return 100 + sum(each.tokens for each in entries)


recent_turns = RecentTurns(most_tokens=1_000_000)
