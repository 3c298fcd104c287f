"""A long list in folds, of which only the latest start open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Generic, TypeVar

Row = TypeVar("Row")

LATEST = 10
FEW_FOLDS = 2


@dataclass(frozen=True)
class Fold(Generic[Row]):
    first: int
    last: int
    rows: list[Row]
    is_open: bool
    failures: int


def folds(
    rows: Sequence[Row],
    *,
    size: int,
    number: Callable[[Row], int],
    is_failure: Callable[[Row], bool],
) -> list[Fold[Row]]:
    """A row's number alone decides its fold, so a live update never moves it to another."""
    found = []
    for _, members in groupby(rows, lambda row: (number(row) - 1) // size):
        held = list(members)
        first, last = number(held[0]), number(held[-1])
        is_open = last > number(rows[-1]) - LATEST
        found.append(Fold(first, last, held, is_open, sum(map(is_failure, held))))
    return found


@dataclass(frozen=True)
class Window(Generic[Row]):
    """The folds that a page holds. Rendering all of a long turn would take most of its time."""

    folds: list[Fold[Row]]
    left_out: int
    """The number of the last row before them."""
    failures_left_out: int

    @classmethod
    def of(cls, found: list[Fold[Row]], asked: str) -> "Window[Row]":
        """The open ones, and all from the row that the URL asks for."""
        start = sum(not fold.is_open for fold in found) if len(found) > FEW_FOLDS else 0
        if asked.isdecimal() and len(asked) < 9:
            start = min(start, sum(fold.last < int(asked) for fold in found))
        before = found[:start]
        last = before[-1].last if before else 0
        return cls(found[start:], last, sum(fold.failures for fold in before))

    @property
    def anchors(self) -> range:
        return range(1, self.left_out + 1)
