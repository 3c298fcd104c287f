"""Money, durations and the split of a turn's time, in the reader's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _

from agentops.templatetags.times import roughly
from tools.base.spellings.numbers import written
from turns.reports.phases import PAUSED, Phase, Span

NARROWEST = 1.5
"""Per cent of the bar. Days of waiting would otherwise squeeze all the work out of sight."""


def dollars(amount: Decimal) -> str:
    """With cents, and with any further digits that are not zero."""
    fraction = f"{amount:.8f}".rstrip("0").partition(".")[2]
    return _("$%(amount)s") % {"amount": written(amount, max(len(fraction), 2))}


def lasting(seconds: float) -> str:
    if seconds < 1:
        return _("%(number)s ms") % {"number": written(seconds * 1000, 0)}
    return _("%(number)s s") % {"number": written(seconds, 1)} if seconds < 10 else roughly(seconds)


def in_phases(times: Mapping[Phase, float]) -> str:
    """As in "Queue 12 ms · Tool 1.4 s"."""
    return " · ".join(f"{each.label} {lasting(times[each])}" for each in Phase if each in times)


@dataclass(frozen=True)
class Share:
    phase: Phase
    seconds: float
    percent: float
    left: float
    width: float
    """Its place in the bar, in per cent."""

    @property
    def is_idle(self) -> bool:
        return self.phase in PAUSED


def shares(spans: Sequence[Span]) -> list[Share]:
    totals = {phase: sum(each.seconds for each in spans if each.phase == phase) for phase in Phase}
    spent = {phase: seconds for phase, seconds in totals.items() if seconds}
    whole, room = sum(spent.values()), 100 - NARROWEST * len(spent)
    found, left = [], 0.0
    for phase, seconds in spent.items():
        width = NARROWEST + room * seconds / whole
        found.append(Share(phase, seconds, 100 * seconds / whole, left, width))
        left += width
    return found
