"""Settling a column's decimal mark or date order from its own cells. Nothing is guessed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Convention:
    name: str
    """What enough cells prove, or else what the person said. Blank if there is neither."""
    is_proven: bool
    is_mixed: bool

    @classmethod
    def of(cls, cells: Iterable[Mapping[str, object]], answer: str = "") -> "Convention":
        """Each cell is given as its value under each convention with which it makes sense."""
        cells = list(cells)
        proofs = Counter(next(iter(each)) for each in cells if len(each) == 1).most_common()
        # One slip of the hand must not decide what many other cells mean.
        if not proofs or (len(proofs) == 1 and sum(map(is_ambiguous, cells)) > proofs[0][1]):
            return cls(answer, is_proven=False, is_mixed=False)
        is_tied = len(proofs) > 1 and proofs[0][1] == proofs[1][1]
        return cls("" if is_tied else proofs[0][0], is_proven=True, is_mixed=len(proofs) > 1)

    def read(self, readings: Mapping[str, Value]) -> Value | None:
        """None if the cell goes against its column, or could still mean two things."""
        if is_ambiguous(readings):
            return None if self.is_mixed else readings.get(self.name)
        if len(readings) > 1 or not (self.name or self.is_mixed):
            return readings.get(self.name, next(iter(readings.values())))
        return readings.get(self.name)


def is_ambiguous(readings: Mapping[str, object]) -> bool:
    return len(set(readings.values())) > 1
