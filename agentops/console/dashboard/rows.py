"""The page of a figure's rows."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.dashboard.filters import RowFilters
from agentops.console.dashboard.views import lag
from agentops.console.dashboard.wording import amount, between, counted, tokens
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from turns.reports.figures.backlog import behind_since
from turns.reports.figures.catalogue import Figure, Method, Unit, find_figure
from turns.reports.figures.measures import Measure, Resume, Write
from turns.reports.figures.rows import EVERY_KIND, NEWEST, Row
from turns.reports.phases import Phase

# The status whose badge a kind borrows, where it is not itself a status.
BADGES: dict[str, str] = {
    "edited": "superseded",
    "not_stale": "done",
    Resume.WENT_ON: "done",
    Resume.LOST: "failed",
    Write.PLAIN: "done",
    Write.DOUBTED: "flagged",
    Write.PREVENTED: "done",
    Write.DUPLICATED: "failed",
}


@dataclass(frozen=True)
class Line:
    figure: Figure
    row: Row

    @property
    def value(self) -> str:
        if (value := self.row.value) is None:
            return _("No known price")
        return tokens(value) if self.figure.unit == Unit.TOKENS else amount(value, self.figure.unit)

    @property
    def parts(self) -> list[tuple[str, str]]:
        return [
            (str(name), amount(self.row.parts[key], Unit.SECONDS))
            for key, name in Phase.choices
            if key in self.row.parts
        ]

    @property
    def badge(self) -> str:
        return BADGES.get(self.row.kind, self.row.kind)

    @property
    def kind(self) -> str:
        return str(self.figure.kinds.get(self.row.kind, ""))


@screen("GET")
def show(request: SignedInRequest, name: str) -> HttpResponse:
    figure = find_figure(name)
    filters = RowFilters(request.GET, request.user, figure)
    context = {"title": figure.title, "figure": figure, "filters": filters}
    if not filters.is_valid():
        return render(request, "console/dashboard/rows.html", context, status=400)
    return render(request, "console/dashboard/rows.html", context | _listing(request, filters))


def _listing(request: SignedInRequest, filters: RowFilters) -> dict[str, Any]:
    figure, rows = filters.figure, filters.rows
    order, counts = filters.cleaned_data["order"] or NEWEST, rows.counts()
    page = page_of(rows.listed(order), request)
    is_now = figure.method == Method.OLDEST
    kinds = [("", _("All")), *figure.kinds.items()] if figure.kinds else []
    return {
        "page": page,
        "lines": [Line(figure, rows.row(each)) for each in page.rows],
        "count": counted(figure, counts.get(rows.kind, 0)),
        "between": _("Right now") if is_now else between(rows.since, rows.until),
        "lag": None if is_now else lag(behind_since(filters.agent_ids)),
        "tabs": [
            (kind or EVERY_KIND, title, counts.get(kind, 0), kind == rows.kind)
            for kind, title in kinds
            if counts.get(kind) or kind in ("", rows.kind)
        ],
        "kept": [
            (name, request.GET[name])
            for name in filters.fields
            if request.GET.get(name) and name not in ("turn", "order")
        ],
        "has_value": figure.method not in (Method.COUNT, Method.SHARE),
        "has_order": figure.method in (Method.MEDIAN, Method.TOTAL),
        "has_kind": bool(figure.kinds) and figure.measure != Measure.SPEND,
        "of_writes": figure.measure == Measure.WRITE,
    }
