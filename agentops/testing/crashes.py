"""Losing the worker at a chosen place, inside the test's own process."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agentops.testing.model import ScriptedModel
from tools.base.faults import Point
from tools.declaration.registry import loaded_tools
from turns.models import AgentPlanItem, ItemKind, ItemStatus, TurnStatus
from turns.models.item import UNSTARTED

UNRECORDED = (Point.MODEL_ANSWERED, Point.READ_RETURNED, Point.WRITE_RETURNED)
BETWEEN_STEPS = (Point.CLAIMED, Point.PAUSING, Point.ENDING)


class Crash(BaseException):
    """Stands for SIGKILL: nothing in the engine catches it, and an open transaction is lost."""


@dataclass(frozen=True)
class Spot:
    """One passing of a point."""

    point: Point
    tool: str = ""
    step: int | None = None

    def __str__(self) -> str:
        of = f" of step {self.step} ({self.tool or 'the model'})" if self.step else ""
        return f"{self.point.name}{of}"


@dataclass
class Trap:
    name: str
    fits: Callable[[Spot], bool]
    passes_left: int


class RepeatingModel(ScriptedModel):
    """A reply that a crash lost is given again, so that a script need not know of crashes."""

    _last: Any = None
    _should_repeat = False

    def answer(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if self._should_repeat:
            self._should_repeat = False
            self._script.appendleft(self._last)
        self._last = super().answer(request, *args, **kwargs)
        return self._last

    def repeat_last(self) -> None:
        self._should_repeat = self._last is not None

    def saving(self) -> Callable[[], None]:
        """Return a function that puts the script back as it is now."""
        script, requests = copy.copy(self._script), list(self.requests)

        def restore() -> None:
            self._script, self.requests[:] = copy.copy(script), requests

        return restore


class Crashes:
    def __init__(self, model: RepeatingModel) -> None:
        self.passed: list[Spot] = []
        self.happened: list[Spot] = []
        self._model = model
        self._traps: list[Trap] = []

    def arm(self, point: Point | str | None, tool: str, step: int | None, nth: int) -> None:
        __tracebackhide__ = True
        if not (point or tool or step) or nth < 1:
            raise ValueError("Name a point, a tool or a step, and count nth from 1.")
        points = [Point(point)] if point else UNRECORDED

        def fits(spot: Spot) -> bool:
            return spot.point in points and tool in ("", spot.tool) and step in (None, spot.step)

        parts = [point and Point(point).name, tool, step and f"step {step}", nth > 1 and f"#{nth}"]
        self._traps.append(Trap(" ".join(str(each) for each in parts if each), fits, nth - 1))

    def reach(self, point: Point) -> None:
        self.passed.append(spot := _spot_at(point))
        fitting = [trap for trap in self._traps if trap.fits(spot)]
        for trap in fitting:
            trap.passes_left -= 1
        if sprung := next((trap for trap in fitting if trap.passes_left < 0), None):
            self._traps.remove(sprung)
            self.happened.append(spot)
            if point == Point.MODEL_ANSWERED:
                self._model.repeat_last()
            raise Crash

    def assert_all_happened(self) -> None:
        __tracebackhide__ = True
        if self._traps:
            missed = ", ".join(trap.name for trap in self._traps)
            passed = "".join(f"\n  {spot}" for spot in self.passed)
            raise AssertionError(f"The worker never reached {missed}. It passed:{passed}")


def _spot_at(point: Point) -> Spot:
    """One turn runs at a time, so the rows tell which step the worker is at."""
    items = AgentPlanItem.objects.filter(turn__status=TurnStatus.RUNNING)
    if point in BETWEEN_STEPS:
        item = None
    elif point == Point.RECONCILED:
        item = items.filter(status=ItemStatus.IN_DOUBT).first()
    elif point == Point.FACTS_READ:
        open_calls = items.filter(kind=ItemKind.TOOL, status__in=[*UNSTARTED, ItemStatus.IN_DOUBT])
        item = next(filter(_has_facts, open_calls), None)
    else:
        item = items.filter(attempts__gt=0).order_by("started_at").last()
    return Spot(point, item.tool, item.ordinal) if item else Spot(point)


def _has_facts(item: AgentPlanItem) -> bool:
    tool = loaded_tools.get(item.tool)
    return bool(tool and tool.facts_hook)
