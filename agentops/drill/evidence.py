"""What a drill found, and what that says about the four P.A.R.A. questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum


class Question(Enum):
    PAUSE = "Is the pause saved?"
    ACTION = "Is the action not repeated?"
    RESUME = "Does it resume with its context?"
    APPROVAL = "Is the approval still valid?"


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"
    NOT_TESTED = "not tested"


class Source(StrEnum):
    FAULT = "fault"
    OUTSIDE = "outside"
    API = "api"
    TIMELINE = "timeline"


class BrokenOff(Exception):
    """The drill cannot go on."""


@dataclass(frozen=True)
class Finding:
    source: Source
    label: str
    found: object
    expected: object
    question: Question | None = None

    @property
    def holds(self) -> bool:
        return self.found == self.expected


@dataclass
class Evidence:
    """One drill's findings, in the order in which it made them."""

    drill: str
    questions: Sequence[Question]
    """Those that it sets out to answer."""
    findings: list[Finding] = field(default_factory=list)
    broken_off: str = ""

    def fault(self, label: str, proof: object) -> None:
        """Show that the fault really happened. Without it, all else would pass for no reason."""
        found = proof or "it did not happen"
        self.findings.append(Finding(Source.FAULT, label, found, proof or "it to happen"))

    def outside(self, label: str, found: object, expected: object, on: Question | None) -> None:
        self.findings.append(Finding(Source.OUTSIDE, label, found, expected, on))

    def api(self, label: str, found: object, expected: object, on: Question | None = None) -> None:
        self.findings.append(Finding(Source.API, label, found, expected, on))

    def timeline(
        self, label: str, found: object, expected: object, on: Question | None = None
    ) -> None:
        self.findings.append(Finding(Source.TIMELINE, label, found, expected, on))

    @property
    def has_passed(self) -> bool:
        is_sound = all(each.holds for each in self.findings)
        return is_sound and bool(self.findings) and not self.broken_off

    @property
    def is_complete(self) -> bool:
        """It reached its end, and each of its faults happened."""
        faults = [each.holds for each in self.findings if each.source == Source.FAULT]
        return bool(faults) and all(faults) and not self.broken_off


@dataclass(frozen=True)
class Verdict:
    question: Question
    answer: Answer
    findings: list[tuple[str, Finding]]
    """What the answer rests on, each with the name of its drill."""
    incomplete: list[str]


def judge(question: Question, gathered: Sequence[Evidence]) -> Verdict:
    """One finding against is a no. A yes needs every drill on the question to be complete."""
    findings = [
        (evidence.drill, finding)
        for evidence in gathered
        for finding in evidence.findings
        if finding.question == question
    ]
    incomplete = [
        each.drill for each in gathered if question in each.questions and not each.is_complete
    ]
    if against := [(drill, each) for drill, each in findings if not each.holds]:
        return Verdict(question, Answer.NO, against, incomplete)
    answer = Answer.UNKNOWN if incomplete else Answer.YES if findings else Answer.NOT_TESTED
    return Verdict(question, answer, findings, incomplete)
