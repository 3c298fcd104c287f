"""The geometry of a stacked bar chart.

Across, it is in percentages, and down in pixels. So a chart fills any width, and its words keep
their size. Numbers are spelt here, as SVG must not get a reader's decimal comma.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agentops.console.dashboard import wording
from turns.reports.figures.catalogue import Unit

TOP, BASE = 8, 140
FINEST_STEPS = {Unit.DOLLARS: 1e-6, Unit.SHARE: 0.01}
MOST_LINES = 4
MOST_LABELS = 4
THINNEST = 1.5


@dataclass(frozen=True)
class Column:
    """One bar's worth: how much of each look to stack, from the bottom."""

    label: str
    title: str
    url: str
    stack: Sequence[tuple[str, float]]


@dataclass(frozen=True)
class Bar:
    title: str
    url: str
    slot_x: str
    x: str
    pieces: list[tuple[str, str, str]]
    """Look, y and height."""


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    slot_width: str
    width: str
    lines: list[tuple[str, str]]
    """The y and the words of each."""
    labels: list[tuple[str, str]]
    """The x and the words of each."""


def chart_of(columns: Sequence[Column], unit: Unit, *, shows_slivers: bool) -> Chart:
    """With `shows_slivers`, one failure among thousands is still thick enough to see."""
    highest = max(sum(max(0, size) for _, size in column.stack) for column in columns)
    ticks = _ticks(highest, unit)
    pixels, slot = (BASE - TOP) / ticks[-1][0], 100 / len(columns)
    width = slot * 0.68
    thinnest = THINNEST if shows_slivers else 0
    bars = [
        Bar(
            column.title,
            column.url,
            _percent(place * slot),
            _percent(place * slot + (slot - width) / 2),
            _pieces(column.stack, pixels, thinnest),
        )
        for place, column in enumerate(columns)
        if column.url
    ]
    every = math.ceil(len(columns) / MOST_LABELS)
    labels = [
        (_percent((place + 0.5) * slot), columns[place].label)
        for place in range((len(columns) - 1) % every // 2, len(columns), every)
    ]
    lines = [(f"{BASE - value * pixels:.0f}", words) for value, words in ticks]
    return Chart(bars, _percent(slot), _percent(width), lines, labels)


def _pieces(
    stack: Sequence[tuple[str, float]], pixels: float, thinnest: float
) -> list[tuple[str, str, str]]:
    pieces, top = [], float(BASE)
    for look, size in stack:
        if size > 0:
            height = max(size * pixels, thinnest)
            top -= height
            pieces.append((look, f"{top:.1f}", f"{height:.1f}"))
    return [piece for piece in pieces if piece[2] != "0.0"]


def _ticks(highest: float, unit: Unit) -> list[tuple[float, str]]:
    """From zero to the first round value that is no lower than the highest bar."""
    size = wording.duration_unit(highest) if unit == Unit.SECONDS else 1
    least = max(highest / size / MOST_LINES, FINEST_STEPS.get(unit, 1))
    power = 10 ** math.floor(math.log10(least))
    step = size * next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    values = [step * number for number in range(max(1, math.ceil(round(highest / step, 6))) + 1)]
    if unit == Unit.SECONDS:
        return [(value, wording.in_unit(value, size)) for value in values]
    return [(value, wording.amount(value, unit)) for value in values]


def _percent(number: float) -> str:
    return f"{number:.2f}%"
