"""A long list in folds, of which only the latest start open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Generic, TypeVar

Row = TypeVar("Row")

LATEST = 10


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
