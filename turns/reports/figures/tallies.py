"""Sums of readings over slots of time, which add up to any range in any time zone."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q, QuerySet

from turns.models.figures import Tally
from turns.reports.figures.measures import RANKED, Entry

LENGTHS = (86400, 4 * 3600, 3600, 300)
"""Each divides the one before it, and the last divides every time zone's offset."""
BIN_RATIO = 1.1
"""No value in a histogram's bin is this many times another."""

SHIFT = 10**9
Sums = dict[str, dict[str, int]]
"""Sections of cells, by kind, by bin or by part.

A cell is `total * SHIFT + count`. One addition then adds both, and a page adds 100,000 cells.
"""
Cells = dict[str, tuple[int, int]]
"""A section with each cell taken apart: its total and its count."""


class Slot(NamedTuple):
    length: int
    start: int


def bins_of(measure: str) -> str:
    return f"{measure}.bins"


def parts_of(measure: str) -> str:
    return f"{measure}.parts"


def sums_between(edges: Sequence[datetime], agent_ids: Collection[int]) -> list[Sums]:
    """One for each pair of neighbouring edges, in one query."""
    seconds = [int(edge.timestamp()) for edge in edges]
    bars: list[Sums] = [{} for _ in seconds[1:]]
    places = {
        slot: bar
        for bar, (start, end) in zip(bars, pairwise(seconds), strict=True)
        for slot in _cover(start, end)
    }
    rows = _tallies(places, agent_ids).values_list("length", "start", "sums_text")
    for length, start, text in rows:
        add(places[Slot(length, start)], json.loads(text))
    return bars


def add(sums: Sums, more: Sums) -> None:
    for section, cells in more.items():
        ours = sums.setdefault(section, {})
        for key, cell in cells.items():
            ours[key] = ours.get(key, 0) + cell


def cells_of(sums: Sums, section: str) -> Cells:
    return {key: divmod(cell, SHIFT) for key, cell in sums.get(section, {}).items()}


def percentile(bins: Cells, share: float) -> float | None:
    """By nearest rank. It is the mean of that value's bin, so a value that is alone is exact."""
    rank = math.ceil(round(share * sum(count for _, count in bins.values()), 6))
    for key in sorted(bins, key=int):
        total, count = bins[key]
        if (rank := rank - count) <= 0:
            return total / count
    return None


def retally(gone: Iterable[Entry], new: Iterable[Entry]) -> list[Tally]:
    """The tallies that these readings touch, as they must become. It stores nothing."""
    changed: dict[tuple[Slot, int], Sums] = defaultdict(dict)
    for sign, entries in ((-1, gone), (1, new)):
        for entry in entries:
            sums, second = _sums_of(entry, sign), int(entry.at.timestamp())
            for length in LENGTHS:
                add(changed[Slot(length, second - second % length), entry.agent_id], sums)
    stored = _tallies({slot for slot, _ in changed}, {agent for _, agent in changed})
    for length, start, agent, text in stored.values_list("length", "start", "agent", "sums_text"):
        if (key := (Slot(length, start), agent)) in changed:
            add(changed[key], json.loads(text))
    return [
        Tally(length=slot.length, start=slot.start, agent_id=agent, sums_text=_spelt(sums))
        for (slot, agent), sums in changed.items()
    ]


def _sums_of(entry: Entry, sign: int) -> Sums:
    cell = sign * ((entry.value or 0) * SHIFT + 1)
    sums = {entry.measure: {entry.kind: cell}}
    if entry.measure in RANKED:
        sums[bins_of(entry.measure)] = {str(_bin(entry.value or 0)): cell}
    if entry.parts_text:
        parts = json.loads(entry.parts_text).items()
        sums[parts_of(entry.measure)] = {name: sign * (part * SHIFT + 1) for name, part in parts}
    return sums


def _bin(value: int) -> int:
    return value and int(math.copysign(1 + math.log(abs(value), BIN_RATIO), value))


def _spelt(sums: Sums) -> str:
    kept = {
        section: {key: cell for key, cell in cells.items() if cell}
        for section, cells in sums.items()
    }
    return json.dumps({name: cells for name, cells in kept.items() if cells}, separators=(",", ":"))


def _cover(start: int, end: int) -> Iterator[Slot]:
    """The fewest slots that fill the time."""
    while start < end:
        length = next(each for each in LENGTHS if start % each == 0 and start + each <= end)
        yield Slot(length, start)
        start += length


def _tallies(slots: Collection[Slot], agent_ids: Collection[int]) -> QuerySet[Tally]:
    wanted = Q()
    for length in LENGTHS:
        wanted |= Q(length=length, start__in=[s.start for s in slots if s.length == length])
    return Tally.objects.filter(wanted, agent__in=agent_ids)
