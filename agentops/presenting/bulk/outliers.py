"""Which rows deserve a second look, and why. A mark is a hint, and forbids nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from django.db.models import Count
from django.utils.translation import gettext as _

from agentops.presenting.bulk.amounts import amount_of
from agentops.presenting.decision.neighbours import recent_requests
from approvals.models import ApprovalRequest, Cause, User
from tools.base import canonical
from tools.base.spellings.numbers import written
from turns.actions.provenance import provenance_of_many

FEWEST_AMOUNTS, FEWEST_VALUES = 3, 5
USUAL_SHARE = 0.8
FARTHEST = Decimal("3.5") / Decimal("0.6745")
"""In median absolute deviations: a modified z-score of 3.5."""

Requests = Sequence[ApprovalRequest]


@dataclass(frozen=True)
class Column:
    source: str
    """Either arguments or facts."""
    name: str


@dataclass(frozen=True)
class Mark:
    code: str
    reason: str
    column: Column | None = None


Found = Iterator[tuple[ApprovalRequest, Mark]]


def values_of(request: ApprovalRequest) -> dict[Column, object]:
    sources = {"arguments": request.arguments, "facts": request.facts}
    return {Column(at, name): each for at, held in sources.items() for name, each in held.items()}


def outliers(requests: Requests, columns: Sequence[Column], viewer: User) -> Found:
    yield from _unusual_amounts(requests)
    yield from _rare_values(requests, columns)
    yield from _shared_targets(requests, viewer)
    yield from _untrusted(requests)
    for request in requests:
        if request.cause == Cause.RESTORED:
            yield request, Mark("restored", request.get_cause_display())
        elif request.replaces_id:
            cause = {"cause": request.get_cause_display()}
            yield request, Mark("replaced", _("%(cause)s, so this replaces another.") % cause)


def _unusual_amounts(requests: Requests) -> Found:
    """By the median, so that one huge amount cannot make room for itself or for another."""
    amounts = {each: amount for each in requests if (amount := amount_of(each)) is not None}
    for request in requests:
        if request.amount and request not in amounts:
            reason = _("Its amount is no plain number, so totals leave it out.")
            yield request, Mark("unreadable_amount", reason)
    if len(amounts) < FEWEST_AMOUNTS:
        return
    middle = median(amounts.values())
    spread = median(abs(each - middle) for each in amounts.values())
    reach = max(FARTHEST * spread, abs(middle) / 2)  # Among equal amounts, a cent is no surprise.
    for request, amount in amounts.items():
        if abs(amount - middle) > reach:
            above = _("Its amount is far above the median of %(median)s.")
            below = _("Its amount is far below the median of %(median)s.")
            reason = (above if amount > middle else below) % {"median": written(middle)}
            yield request, Mark("unusual_amount", reason)


def _rare_values(requests: Requests, columns: Sequence[Column]) -> Found:
    if len(requests) < FEWEST_VALUES:
        return
    held = [values_of(request) for request in requests]
    for column in columns:
        spelt = [canonical.spell(each[column]) if column in each else None for each in held]
        [(usual, times)] = Counter(spelt).most_common(1)
        if times / len(requests) < USUAL_SHARE:
            continue
        counts = {"name": column.name, "times": times, "rows": len(requests)}
        reason = _("Its %(name)s differs from what %(times)s of %(rows)s rows have.") % counts
        for request, value in zip(requests, spelt, strict=True):
            if value != usual:
                yield request, Mark("rare_value", reason, column)


def _shared_targets(requests: Requests, viewer: User) -> Found:
    """Beyond this table too: the other action may be on another page, or have run last week."""
    recent = recent_requests(viewer).filter(target__in={each.target for each in requests} - {""})
    counted = recent.values("target").annotate(steps=Count("subject", distinct=True))
    shared = set(counted.filter(steps__gt=1).values_list("target", flat=True))
    for request in requests:
        if request.target in shared:
            reason = _("Another pending or recent action is also on %(target)s.")
            yield request, Mark("repeated_target", reason % {"target": request.target})


def _untrusted(requests: Requests) -> Found:
    traced = provenance_of_many(requests)
    for request in requests:
        if request.terms.is_trifecta:
            yield request, Mark("trifecta", _("A stranger may be steering this action."))
        for name in dict.fromkeys(str(each.path[0]) for each in traced[request.pk].traces):
            reason = _("Its %(name)s may come from untrusted content.") % {"name": name}
            yield request, Mark("provenance", reason, Column("arguments", name))
        if traced[request.pk].is_partial:
            reason = _("Its session read more untrusted content than this table can compare.")
            yield request, Mark("provenance_partial", reason)
