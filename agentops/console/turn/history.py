"""The timeline as a page shows it: searched, with its days and idle gaps marked, and folded."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agentops.console.turn.folds import Fold, folds
from agentops.presenting.turn.figures import lasting
from agentops.presenting.turn.timeline import Line
from approvals.models import ApprovalRequest
from tools.base.secrets import masked
from tools.base.text import storable
from turns.models import Event
from turns.reports.phases import Aside, Phase, Span

EVENTS_IN_A_FOLD = 100
IDLE_SECONDS = 60
LONGEST_SEARCH = 200
GAPS = {
    Phase.QUEUE: _("%(time)s in the queue"),
    Phase.MODEL: _("%(time)s waiting for the model"),
    Phase.TOOL: _("%(time)s waiting for the tool"),
    Phase.HUMAN: _("%(time)s waiting for a person"),
    Phase.WAITING: _("%(time)s waiting for a timer, a signal or a retry"),
    Aside.TASKS: _("%(time)s waiting for its tasks"),
}
ANY_GAP = _("%(time)s without an event")


@dataclass(frozen=True)
class Search:
    text: str
    failures_only: bool

    @classmethod
    def of(cls, query: QueryDict) -> "Search":
        text = storable(query.get("q", "")).strip()[:LONGEST_SEARCH]
        return cls(text, query.get("only") == "failures")

    def __bool__(self) -> bool:
        return bool(self.text or self.failures_only)

    def finds(self, line: Line) -> bool:
        if self.failures_only and not is_failure(line):
            return False
        about = f"{line.item} {line.item.tool}" if line.item else ""
        told = masked(f"{line.sentence} {line.note} {line.event.type} {about}").casefold()
        return all(word in told for word in self.text.casefold().split())


@dataclass(frozen=True)
class Row:
    line: Line
    time: str
    new_day: date | None
    gap: str
    """What the idle time before it went on."""

    @property
    def anchor(self) -> str:
        return f"event-{self.line.event.seq}"

    @property
    def asked(self) -> ApprovalRequest | None:
        return self.line.request if self.line.event.type == Event.APPROVAL_REQUESTED else None


def is_failure(line: Line) -> bool:
    return line.tone == "bad"


def history(lines: Sequence[Line], spans: Sequence[Span], search: Search) -> list[Fold[Row]]:
    if search:  # What lies between two matches is no idle time, and no match is folded away.
        rows = list(_rows([line for line in lines if search.finds(line)], {}))
        return [Fold(0, 0, rows, is_open=True, failures=0)] if rows else []
    return folds(
        list(_rows(lines, _gaps(lines, spans))),
        size=EVENTS_IN_A_FOLD,
        number=lambda row: row.line.event.seq,
        is_failure=lambda row: is_failure(row.line),
    )


def _rows(lines: Sequence[Line], gaps: dict[int, str]) -> Iterator[Row]:
    zone, day = timezone.get_current_timezone(), None
    for line in lines:
        seq, at = line.event.seq, line.event.at.astimezone(zone)
        is_new = at.date() != day or seq % EVENTS_IN_A_FOLD == 1
        day = at.date()
        yield Row(line, f"{at:%H:%M:%S}", day if is_new else None, gaps.get(seq, ""))


def _gaps(lines: Sequence[Line], spans: Sequence[Span]) -> dict[int, str]:
    """By the sequence number of the event that ended each."""
    found = {}
    for before, after in pairwise(line.event for line in lines):
        if (seconds := (after.at - before.at).total_seconds()) >= IDLE_SECONDS:
            span = spans[bisect_right(spans, before.seq, key=lambda each: each.seq) - 1]
            words = GAPS.get(span.part, ANY_GAP) if span.end >= after.at else ANY_GAP
            found[after.seq] = words % {"time": lasting(seconds)}
    return found
