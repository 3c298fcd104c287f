"""Evidence and answers, as text for a terminal."""

import textwrap
from collections.abc import Sequence

from django.core.management.color import Style

from agentops.drill.catalogue import Drill
from agentops.drill.evidence import Answer, Evidence, Finding, Question, Verdict, judge

WIDTH = 100


def drill_report(drill: Drill, evidence: Evidence, seconds: float, style: Style) -> str:
    mark = style.SUCCESS("PASS") if evidence.has_passed else style.ERROR("FAIL")
    lines = [f"{mark}  {drill.name}: {drill.title} ({seconds:.1f} s)"]
    for finding in evidence.findings:
        lead = f"  {'ok' if finding.holds else 'BAD':4}{finding.source:10}"
        line = _wrap(lead, _sentence(finding))
        lines.append(line if finding.holds else style.ERROR(line))
    if evidence.broken_off:
        lines.append(style.ERROR(_wrap(f"  {'BAD':4}{'stopped':10}", evidence.broken_off)))
    return "\n".join(lines)


def answers_report(gathered: Sequence[Evidence], style: Style) -> str:
    lines = ["The four P.A.R.A. questions"]
    for question in Question:
        verdict = judge(question, gathered)
        paint = {Answer.YES: style.SUCCESS, Answer.NO: style.ERROR}.get(verdict.answer, str)
        lines += ["", f"  {question.value} {paint(verdict.answer.upper())}"]
        lines += [_wrap(" " * 6, reason) for reason in _reasons(verdict)]
    return "\n".join(lines)


def _reasons(verdict: Verdict) -> list[str]:
    if verdict.answer == Answer.UNKNOWN:
        return [f"These did not get to the end, or missed a fault: {_shown(verdict.incomplete)}"]
    if verdict.answer == Answer.NOT_TESTED:
        return ["None of the chosen drills bears on it."]
    if verdict.answer == Answer.YES and len(verdict.findings) > 8:
        drills = list(dict.fromkeys(drill for drill, _ in verdict.findings))
        return [f"All {len(verdict.findings)} findings hold, in {_shown(drills)}"]
    return [f"{drill}: {_sentence(finding)}" for drill, finding in verdict.findings]


def _sentence(finding: Finding) -> str:
    instead = "" if finding.holds else f" (expected {_shown(finding.expected)})"
    return f"{finding.label}: {_shown(finding.found)}{instead}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return str(value) or "nothing"


def _wrap(lead: str, words: str) -> str:
    return textwrap.fill(
        words, WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
    )
