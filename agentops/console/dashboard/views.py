from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.dashboard.cards import Card, Timeline
from agentops.console.dashboard.filters import Filters
from agentops.console.dashboard.wording import STEPS, between
from agentops.console.screen import SignedInRequest, screen
from tools.base import clock
from turns.models import AgentTurn
from turns.reports.figures.periods import Preset
from turns.reports.figures.summaries import report

USUAL_LAG_SECONDS = 15
SECTIONS = [
    (gettext_lazy("Work"), ["throughput", "outcomes", "latency", "cost"]),
    (gettext_lazy("Waiting"), ["queue_age", "request_age", "queue_wait", "time_to_decision"]),
    (
        gettext_lazy("Reliability"),
        [
            "resume_success",
            "approval_resume",
            "stale_checkpoints",
            "duplicates_prevented",
            "duplicates_confirmed",
        ],
    ),
    (gettext_lazy("Context"), ["context_growth", "compaction_hits", "old_history"]),
]


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    filters = Filters(request.GET, request.user)
    context = {"title": _("Dashboard"), "filters": filters, "presets": Preset.choices}
    if not filters.is_valid():
        return render(request, "console/dashboard/dashboard.html", context, status=400)
    return render(request, "console/dashboard/dashboard.html", context | _figures(filters))


def lag(behind_since: datetime | None) -> datetime | None:
    """Figures are always a moment behind. This is when they stop, if that is worth saying."""
    if behind_since and (clock.now() - behind_since).total_seconds() > USUAL_LAG_SECONDS:
        return behind_since
    return None


def _figures(filters: Filters) -> dict[str, Any]:
    period = filters.period
    found, timeline = report(period, filters.agent_ids), Timeline(period, filters.query)
    is_empty = not any(result.whole.measured for result in found.results.values())
    return {
        "period": period,
        "between": between(period.since, period.until),
        "step": STEPS[period.step],
        "lag": lag(found.behind_since),
        "is_empty": is_empty,
        "is_first_use": is_empty and not _has_turns(filters.agent_ids),
        "sections": [
            (title, [Card(found.results[name], timeline) for name in names])
            for title, names in SECTIONS
        ],
    }


def _has_turns(agent_ids: Collection[int]) -> bool:
    return AgentTurn.objects.filter(version__agent__in=agent_ids, version__number__gt=0).exists()
