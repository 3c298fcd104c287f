"""One figure as the page shows it: headline, chart, legend and table."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agentops.console.dashboard.charts import Chart, Column, chart_of
from agentops.console.dashboard.wording import amount, bar_names, counted, tokens
from tools.base.spellings.numbers import written
from turns.models import Outcome
from turns.reports.figures.catalogue import Method, Unit
from turns.reports.figures.measures import Measure, Past, Price, Resume, Staleness
from turns.reports.figures.periods import Period
from turns.reports.figures.summaries import Result, Summary
from turns.reports.phases import Phase

# A look is a colour and a pattern. No two in one chart share either.
LOOKS: dict[str, str] = {
    **dict.fromkeys([Outcome.DONE, Resume.WENT_ON], "green"),
    **dict.fromkeys([Outcome.PARTLY_DONE, Resume.OPERATOR, Staleness.STALE, Phase.HUMAN], "amber"),
    **dict.fromkeys([Outcome.NOT_DONE, Resume.FAILED], "red"),
    **dict.fromkeys([Outcome.UNKNOWN, Resume.LOST, Phase.QUEUE], "purple"),
    **dict.fromkeys([Outcome.DECLINED, Phase.TOOL, Past.SUMMARISED], "teal"),
    **dict.fromkeys([Outcome.EXPIRED, Phase.WAITING], "grey"),
    **dict.fromkeys([Staleness.HELD, Phase.MODEL, Past.WHOLE], "plain"),
    Phase.ENGINE: "pale",
}


@dataclass(frozen=True)
class Series:
    key: str
    name: str
    look: str
    value: str = ""
    url: str = ""


class Timeline:
    """What the cards of one page share: the bars' names, and the queries of their links."""

    def __init__(self, period: Period, query: str) -> None:
        def pinned(since: datetime, until: datetime) -> str:
            instants = f"since={since:%Y-%m-%dT%H:%MZ}&until={until:%Y-%m-%dT%H:%MZ}"
            return f"{query}&{instants}" if query else instants

        self.names = bar_names(period)
        self.whole = pinned(period.since, period.until)
        self.bars = [pinned(*edges) for edges in pairwise(period.edges)]


class Card:
    def __init__(self, result: Result, timeline: Timeline) -> None:
        self.figure, self.whole, self._bars = result.figure, result.whole, result.bars
        self._timeline, self._path = timeline, reverse("admin:figure", args=[self.figure.name])
        self.url = f"{self._path}?{timeline.whole}"
        self.is_charted = bool(self._bars) and self.figure.measure != Measure.WRITE
        self._is_split = self.figure.name == "latency"

    @property
    def headline(self) -> str:
        if self.whole.value is None:
            return ""
        if self.figure.unit == Unit.TOKENS:
            return tokens(self.whole.value)
        return amount(self.whole.value, self.figure.unit)

    @property
    def aside(self) -> str:
        """What qualifies the headline."""
        figure, whole = self.figure, self.whole
        if whole.p95 is not None:
            return _("median, and %(p95)s at p95") % {"p95": amount(whole.p95, figure.unit)}
        if unpriced := whole.kinds.get(Price.UNKNOWN):
            return ngettext(
                "%(count)s turn has no known price, and is left out",
                "%(count)s turns have no known price, and are left out",
                unpriced,
            ) % {"count": written(unpriced)}
        if figure.counted and whole.measured:
            is_share = figure.method == Method.SHARE
            words = _("%(part)s of %(all)s") if is_share else _("among %(all)s")
            part = written(whole.kinds.get(figure.counted, 0))
            return words % {"part": part, "all": counted(figure, whole.measured)}
        return ""

    @property
    def rows(self) -> str:
        return counted(self.figure, self.whole.rows)

    @cached_property
    def series(self) -> list[Series]:
        figure, whole = self.figure, self.whole
        if self._is_split:
            return [
                Series(key, str(name), LOOKS[key], amount(whole.parts.get(key, 0), figure.unit))
                for key, name in Phase.choices
            ]
        if figure.method == Method.SHARE:
            return [
                Series(key, str(name), LOOKS[key], written(count), f"{self.url}&kind={key}")
                for key, name in figure.kinds.items()
                if (count := whole.kinds.get(key))
            ]
        if figure.method == Method.MEDIAN:
            return [Series("median", _("Median"), "plain"), Series("p95", _("p95"), "pale")]
        name = _("Turns ended") if figure.method == Method.COUNT else _("Known cost")
        return [Series("", name, "plain")]

    @property
    def legend_title(self) -> str:
        return _("Mean per turn:") if self._is_split else ""

    @property
    def headings(self) -> list[str]:
        names = [each.name for each in self.series]
        if self.figure.method == Method.TOTAL:
            names.append(str(Price.UNKNOWN.label))
        return names if self.figure.method == Method.COUNT else [*names, _("Rows")]

    @cached_property
    def table(self) -> list[tuple[str, str, list[str]]]:
        """For each bar that has rows: its name, its link and its cells."""
        places = zip(self._timeline.names, self._timeline.bars, self._bars, strict=True)
        return [
            (name, f"{self._path}?{query}", list(self._cells(bar)))
            for (_short, name), query, bar in places
            if bar.rows
        ]

    @cached_property
    def chart(self) -> Chart:
        lines, headings, columns = iter(self.table), self.headings, []
        for (label, _name), bar in zip(self._timeline.names, self._bars, strict=True):
            name, url, cells = next(lines) if bar.rows else ("", "", [])
            title = "\n".join([name, *map("{}: {}".format, headings, cells)])
            columns.append(Column(label, title, url, self._stack(bar)))
        return chart_of(columns, self._unit, shows_slivers=not self._is_split)

    @property
    def _unit(self) -> Unit:
        return Unit.COUNT if self.figure.method == Method.SHARE else self.figure.unit

    def _values(self, bar: Summary) -> list[float | None]:
        if self._is_split:
            return [bar.parts.get(each.key, 0) for each in self.series]
        if self.figure.method == Method.SHARE:
            return [bar.kinds.get(each.key, 0) for each in self.series]
        return [bar.value, bar.p95][: len(self.series)]

    def _stack(self, bar: Summary) -> list[tuple[str, float]]:
        sizes = [max(0, value or 0) for value in self._values(bar)]
        if self.figure.method == Method.MEDIAN and not self._is_split:
            sizes[1] -= sizes[0]  # The p95 stands behind the median, and not on top of it.
        return [(each.look, size) for each, size in zip(self.series, sizes, strict=True)]

    def _cells(self, bar: Summary) -> Iterator[str]:
        for value in self._values(bar):
            yield _("Unknown") if value is None else amount(value, self._unit)
        if self.figure.method == Method.TOTAL:
            yield written(bar.kinds.get(Price.UNKNOWN, 0))
        if self.figure.method != Method.COUNT:
            yield written(bar.rows)
