"""A run for a terminal: as lines, and as JSON."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from tools.base.text import visible
from turns.engine.limits import dollars
from turns.evals.scores import KINDS, Score, results_of
from turns.models.evaluation import EvalResult, Trend, Verdict

WORDS: dict[str, str] = {Verdict.PASSED: "pass", Verdict.FAILED: "FAIL", Verdict.ERROR: "ERROR"}


def lines_of(result: EvalResult) -> Iterator[str]:
    trend = "" if result.trend == Trend.STILL_PASSING else result.trend.replace("_", " ")
    notes = ", ".join(filter(None, [trend, "known to fail" if result.is_excused else ""]))
    word = "known" if result.is_excused else WORDS.get(result.verdict, result.verdict)
    yield f"  {word:<5}  {result.case.name}" + (f" ({notes})" if notes else "")
    # Outside text must not move the cursor, or begin a line that CI reads as a command.
    yield from (f"         - {visible(' '.join(each.splitlines()))}" for each in result.findings)


def summary_of(score: Score) -> str:
    counts = {
        "failed": score.failed,
        "could not run": score.errors,
        "regressed": score.regressed,
        "fixed": score.fixed,
        "new": score.new,
    }
    parts = [f"{score.passed} of {score.total} passed"]
    parts += [f"{count} {words}" for words, count in counts.items() if count]
    cost = "not known" if score.cost is None else dollars(score.cost)
    if change := score.cost_change:
        cost += f" ({dollars(abs(change))} {'more' if change > 0 else 'less'} than before)"
    return f"  {', '.join(parts)}. Cost: {cost}."


def json_of(score: Score) -> dict[str, Any]:
    run = score.run
    return {
        "id": str(run.pk),
        "agent": run.set.agent.name,
        "set": run.set.name,
        "version": run.version.number,
        "model": run.model or None,
        "conclusion": score.conclusion.value,
        "counts": {name: getattr(score, name) for name in ("total", *KINDS, "regressions")},
        "cost": _amount(score.cost),
        "cost_change": _amount(score.cost_change),
        "results": [_result_json(each) for each in results_of(run)],
    }


def _result_json(result: EvalResult) -> dict[str, Any]:
    return {
        "case": result.case.name,
        "verdict": result.verdict,
        "trend": result.trend or None,
        "is_regression": result.is_regression,
        "findings": result.findings,
        "cost": _amount(result.cost),
        "steps": result.steps,
        "replay": str(result.replay_id) if result.replay_id else None,
    }


def _amount(cost: Decimal | None) -> str | None:
    return None if cost is None else f"{cost.normalize():f}"
