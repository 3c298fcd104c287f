"""How runs went. It is counted from their results, so a case that is erased leaves no trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db import models
from django.db.models import Case, Count, F, Q, QuerySet, Sum, When
from django.utils.translation import gettext_lazy as _

from turns.evals.lookups import CONTENT
from turns.models.evaluation import JUDGED, EvalResult, EvalRun, RunStatus, Trend, Verdict


class Conclusion(models.TextChoices):
    RUNNING = "running", _("Running")
    PASSED = "passed", _("Passed")
    FAILED = "failed", _("Failed")
    INCOMPLETE = "incomplete", _("Incomplete")
    CANCELLED = "cancelled", _("Cancelled")


KINDS = {
    "passed": Q(verdict=Verdict.PASSED),
    "failed": Q(verdict=Verdict.FAILED),
    "errors": Q(verdict=Verdict.ERROR),
    "pending": Q(verdict=Verdict.PENDING),
    "excused": Q(is_excused=True),
    "regressed": Q(trend=Trend.REGRESSED),
    "fixed": Q(trend=Trend.FIXED),
    "still_failing": Q(trend=Trend.STILL_FAILING),
    "new": Q(trend=Trend.NEW),
}


@dataclass(frozen=True)
class Score:
    run: EvalRun
    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    pending: int = 0
    excused: int = 0
    regressed: int = 0
    fixed: int = 0
    still_failing: int = 0
    new: int = 0
    unpriced: int = 0
    known_cost: Decimal = Decimal(0)
    change: Decimal | None = None
    """In cost, over the cases that have a baseline. So a new case is no rise."""

    @property
    def cost(self) -> Decimal | None:
        return None if self.unpriced else round(self.known_cost, 8)

    @property
    def cost_change(self) -> Decimal | None:
        return None if self.unpriced or self.change is None else round(self.change, 8)

    @property
    def regressions(self) -> int:
        return self.failed - self.excused

    @property
    def ended(self) -> int:
        return self.total - self.pending

    @property
    def removed(self) -> int:
        return self.run.case_count - self.total

    @property
    def conclusion(self) -> Conclusion:
        if self.run.status != RunStatus.FINISHED:
            return Conclusion(self.run.status)
        if self.regressions:
            return Conclusion.FAILED
        # A case that is gone may have been the one that failed.
        return Conclusion.INCOMPLETE if self.errors or self.removed else Conclusion.PASSED


def scores_of(runs: Sequence[EvalRun]) -> list[Score]:
    results = EvalResult.objects.filter(run__in=runs)
    rows = results.values("run").annotate(
        **{name: Count("pk", filter=kind) for name, kind in KINDS.items()},
        total=Count("pk"),
        unpriced=Count("pk", filter=Q(cost=None) & (Q(verdict__in=JUDGED) | Q(steps__gt=0))),
        known_cost=Sum("cost", default=Decimal(0)),
        change=Sum(F("cost") - F("baseline__cost")),
    )
    found = {row.pop("run"): row for row in map(dict, rows)}
    return [Score(run, **found.get(run.pk, {})) for run in runs]  # type: ignore[arg-type]


def score_of(run: EvalRun) -> Score:
    return scores_of([run])[0]


def results_of(run: EvalRun) -> QuerySet[EvalResult]:
    """Those that most need a look come first."""
    order = [KINDS["regressed"], KINDS["failed"], KINDS["errors"], KINDS["fixed"]]
    rank = Case(*(When(kind, then=at) for at, kind in enumerate(order)), default=len(order))
    results = run.results.select_related("case", "baseline__run__version")
    return results.defer(*(f"case__{name}" for name in CONTENT)).order_by(rank, "pk")
