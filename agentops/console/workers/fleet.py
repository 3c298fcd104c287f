from dataclasses import dataclass
from typing import Self

from django.db.models import Max, Sum

from turns.models import WorkerCluster


@dataclass(frozen=True)
class Fleet:
    """The clusters that are alive, taken together."""

    processes: int
    busy: int
    state_version: int
    """The newest that any of them can read, or 0 if none is alive."""

    @classmethod
    def now(cls) -> Self:
        totals = WorkerCluster.objects.alive().aggregate(
            processes=Sum("processes", default=0),
            busy=Sum("busy", default=0),
            state_version=Max("state_version", default=0),
        )
        return cls(**totals)

    @property
    def is_alive(self) -> bool:
        return self.state_version > 0
