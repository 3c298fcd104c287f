"""Runs and results in words, each with the look of a status that the console already has."""

from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from agentops.presenting.turn.figures import dollars
from turns.evals.scores import Conclusion, Score
from turns.models import AgentVersion
from turns.models.evaluation import JUDGED, EvalResult, Trend, Verdict

LOOKS: dict[str, str] = {
    Verdict.PASSED: "done",
    Verdict.ERROR: "flagged",
    Verdict.PENDING: "queued",
    Conclusion.INCOMPLETE: "flagged",
    Trend.REGRESSED: "unknown",
    Trend.FIXED: "done",
}


def version_of(version: AgentVersion) -> str:
    if version.is_trial:
        return _("Your draft")
    return _("Version %(number)s") % {"number": version.number}


def summary_of(score: Score) -> dict[str, Any]:
    return {
        "score": score,
        "run": score.run,
        "look": LOOKS.get(score.conclusion, score.conclusion),
        "version": version_of(score.run.version),
        "cost": _cost(score.cost),
    }


def line_of(result: EvalResult) -> dict[str, Any]:
    look, label = LOOKS.get(result.verdict, result.verdict), result.get_verdict_display()
    if result.is_excused:
        look, label = "flagged", _("Known to fail")
    elif result.verdict == Verdict.PENDING and result.replay_id:
        look, label = "running", _("Running")
    before, now = result.baseline.cost if result.baseline else None, result.cost
    return {
        "result": result,
        "look": look,
        "label": label,
        "trend_look": LOOKS.get(result.trend, ""),
        "cost": _cost(result.cost) if result.verdict in JUDGED else "",
        "cost_change": "" if before is None or now is None else cost_change(now - before),
    }


def cost_change(change: Decimal | None) -> str:
    if not change:
        return ""
    wording = _("%(amount)s more than before") if change > 0 else _("%(amount)s less than before")
    return wording % {"amount": dollars(abs(change))}


def _cost(cost: Decimal | None) -> str:
    return _("Price not known") if cost is None else dollars(cost)
