"""The value of every figure, for a whole range and for each of its bars."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Min

from tools.base import clock
from turns.reports.figures.backlog import behind_since
from turns.reports.figures.catalogue import FIGURES, Figure, Method
from turns.reports.figures.measures import Price
from turns.reports.figures.periods import Period
from turns.reports.figures.queues import QUEUES
from turns.reports.figures.tallies import (
    Sums,
    add,
    bins_of,
    cells_of,
    parts_of,
    percentile,
    sums_between,
)


@dataclass
class Summary:
    value: float | None = None
    """None: there was nothing to measure."""
    rows: int = 0
    """How many its list of rows has."""
    measured: int = 0
    """How many it looked at. Only a count of one kind lists fewer."""
    p95: float | None = None
    kinds: dict[str, int] = field(default_factory=dict)
    parts: dict[str, float] = field(default_factory=dict)
    """The mean of each part of the value."""


@dataclass(frozen=True)
class Result:
    figure: Figure
    whole: Summary
    bars: list[Summary]


@dataclass(frozen=True)
class Report:
    period: Period
    results: dict[str, Result]
    behind_since: datetime | None


def report(period: Period, agent_ids: Collection[int]) -> Report:
    """In four queries, however many turns there are."""
    behind = behind_since(agent_ids)
    bars = sums_between(period.edges, agent_ids)
    whole: Sums = {}
    for bar in bars:
        add(whole, bar)
    results = {}
    for name, figure in FIGURES.items():
        if figure.measure:
            series = [_summarise(figure, figure.measure, bar) for bar in bars]
            results[name] = Result(figure, _summarise(figure, figure.measure, whole), series)
        else:
            results[name] = Result(figure, _waiting(figure, agent_ids), [])
    return Report(period, results, behind)


def _summarise(figure: Figure, measure: str, sums: Sums) -> Summary:
    cells = cells_of(sums, measure)
    if not (measured := sum(count for _, count in cells.values())):
        return Summary()
    kinds = {kind: count for kind, (_, count) in cells.items() if kind}
    summary = Summary(rows=measured, measured=measured, kinds=kinds)
    counted = kinds.get(figure.counted, 0) if figure.counted else measured
    if figure.method == Method.COUNT:
        summary.value = summary.rows = counted
    elif figure.method == Method.SHARE:
        summary.value = counted / measured
    elif figure.method == Method.TOTAL:
        summary.value = figure.scaled(cells[Price.KNOWN][0]) if Price.KNOWN in cells else None
    else:
        bins, parts = cells_of(sums, bins_of(measure)), cells_of(sums, parts_of(measure))
        summary.value = figure.scaled(percentile(bins, 0.5))
        summary.p95 = figure.scaled(percentile(bins, 0.95))
        summary.parts = {
            name: figure.scaled(total / measured) or 0 for name, (total, _) in parts.items()
        }
    return summary


def _waiting(figure: Figure, agent_ids: Collection[int]) -> Summary:
    found = QUEUES[figure.name](agent_ids).aggregate(count=Count("*"), oldest=Min("at"))
    if not found["count"]:
        return Summary()
    age = max(0, (clock.now() - found["oldest"]).total_seconds())
    return Summary(age, rows=found["count"], measured=found["count"])
