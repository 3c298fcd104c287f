"""Every figure: what it is called, what it means, and which readings it is made of."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tools.base.errors import NotFound
from turns.models import Outcome
from turns.reports.figures.measures import (
    KINDS,
    MILLISECONDS,
    PARTS_OF_A_DOLLAR,
    PARTS_OF_A_WHOLE,
    Measure,
    Past,
    Resume,
    Staleness,
    Write,
)

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Unit(StrEnum):
    COUNT = "count"
    SHARE = "share"
    SECONDS = "seconds"
    DOLLARS = "dollars"
    TOKENS = "tokens"


class Method(StrEnum):
    COUNT = "count"
    SHARE = "share"
    TOTAL = "total"
    MEDIAN = "median"
    OLDEST = "oldest"
    """Of what waits at this moment. It reads the records themselves, and ignores the range."""


SCALES = {Unit.SECONDS: MILLISECONDS, Unit.DOLLARS: PARTS_OF_A_DOLLAR, Unit.SHARE: PARTS_OF_A_WHOLE}


@dataclass(frozen=True)
class Figure:
    name: str
    title: "StrOrPromise"
    definition: "StrOrPromise"
    method: Method
    unit: Unit
    measure: Measure | None = None
    counted: str = ""
    """The kind that a count or a share is of. Without one, a count is of all."""

    @property
    def kinds(self) -> "dict[str, StrOrPromise]":
        choices = KINDS.get(self.measure) if self.measure else None
        return dict(choices.choices) if choices else {}

    @property
    def listed_kind(self) -> str:
        """The kind of its rows. A share lists all that it is a share of."""
        return self.counted if self.method == Method.COUNT else ""

    def scaled(self, stored: float | None) -> float | None:
        return None if stored is None else stored / SCALES.get(self.unit, 1)


_FIGURES = [
    Figure(
        "throughput",
        _("Throughput"),
        _("Turns that ended. A retried turn counts once, at its latest end."),
        Method.COUNT,
        Unit.COUNT,
        Measure.ENDING,
    ),
    Figure(
        "outcomes",
        _("Outcomes"),
        _("The share of ended turns that were done, judged by their steps."),
        Method.SHARE,
        Unit.SHARE,
        Measure.ENDING,
        Outcome.DONE,
    ),
    Figure(
        "latency",
        _("Whole-turn latency"),
        _("From submission to the end, without time spent failed before a retry."),
        Method.MEDIAN,
        Unit.SECONDS,
        Measure.ENDING,
    ),
    Figure(
        "cost",
        _("Cost"),
        _("What the model calls of turns submitted in this range have cost."),
        Method.TOTAL,
        Unit.DOLLARS,
        Measure.SPEND,
    ),
    Figure(
        "queue_age",
        _("Queue age: turns"),
        _("How long the oldest turn that wants a worker has waited, right now."),
        Method.OLDEST,
        Unit.SECONDS,
    ),
    Figure(
        "request_age",
        _("Queue age: requests"),
        _("How long the oldest pending request has waited, right now."),
        Method.OLDEST,
        Unit.SECONDS,
    ),
    Figure(
        "queue_wait",
        _("Wait for a worker"),
        _("From a turn becoming ready to a worker taking it, each time."),
        Method.MEDIAN,
        Unit.SECONDS,
        Measure.QUEUE_WAIT,
    ),
    Figure(
        "time_to_decision",
        _("Time to decision"),
        _("From a request to its last approval, its rejection or its edit."),
        Method.MEDIAN,
        Unit.SECONDS,
        Measure.DECISION,
    ),
    Figure(
        "resume_success",
        _("Resume success rate"),
        _("Resumes that went on, without first failing, crashing or needing an operator."),
        Method.SHARE,
        Unit.SHARE,
        Measure.RESUME,
        Resume.WENT_ON,
    ),
    Figure(
        "approval_resume",
        _("Approval resume latency"),
        _("From a request's last approval to a worker taking its turn up again."),
        Method.MEDIAN,
        Unit.SECONDS,
        Measure.APPROVAL_RESUME,
    ),
    Figure(
        "stale_checkpoints",
        _("Stale checkpoint rate"),
        _("Requests put to people that went stale before their action could start."),
        Method.SHARE,
        Unit.SHARE,
        Measure.REQUEST,
        Staleness.STALE,
    ),
    Figure(
        "duplicates_prevented",
        _("Duplicate effects prevented"),
        _("Writes in doubt that were found to have happened, and so not sent again."),
        Method.COUNT,
        Unit.COUNT,
        Measure.WRITE,
        Write.PREVENTED,
    ),
    Figure(
        "duplicates_confirmed",
        _("Duplicate effects confirmed"),
        _("Writes that an operator confirmed to have had their effect twice."),
        Method.COUNT,
        Unit.COUNT,
        Measure.WRITE,
        Write.DUPLICATED,
    ),
    Figure(
        "context_growth",
        _("Context growth per session"),
        _("Tokens in a session's latest prompt, less those in its first."),
        Method.MEDIAN,
        Unit.TOKENS,
        Measure.GROWTH,
    ),
    Figure(
        "compaction_hits",
        _("Compaction hit rate"),
        _("The share of model calls whose prompt held a summary in place of old history."),
        Method.SHARE,
        Unit.SHARE,
        Measure.PROMPT,
        Past.SUMMARISED,
    ),
    Figure(
        "old_history",
        _("Old history in prompts"),
        _("The share of each prompt's tokens that comes from earlier turns."),
        Method.MEDIAN,
        Unit.SHARE,
        Measure.PROMPT,
    ),
]
FIGURES = {figure.name: figure for figure in _FIGURES}


def find_figure(name: str) -> Figure:
    if name not in FIGURES:
        message = gettext("There is no such figure. Use one of %(names)s.")
        raise NotFound(message % {"names": ", ".join(FIGURES)})
    return FIGURES[name]
