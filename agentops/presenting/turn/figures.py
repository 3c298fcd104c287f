"""Money, durations and the split of a turn's time, in the reader's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _

from agentops.templatetags.times import roughly
from tools.base.spellings.numbers import written
from turns.reports.phases import PAUSED, Aside, Part, Phase, Span

NARROWEST = 1.5
"""Per cent of the bar. Days of waiting would otherwise squeeze all the work out of sight."""
PARTS: list[Part] = [*Phase, *Aside]


def dollars(amount: Decimal) -> str:
    """With cents, and with any further digits that are not zero."""
    fraction = f"{amount:.8f}".rstrip("0").partition(".")[2]
    return _("$%(amount)s") % {"amount": written(amount, max(len(fraction), 2))}


def cost_in_words(amount: Decimal | None, places: int = 4) -> str:
    return _("Price not known") if amount is None else dollars(round(amount, places))


def lasting(seconds: float) -> str:
    if seconds < 1:
        return _("%(number)s ms") % {"number": written(seconds * 1000, 0)}
    return _("%(number)s s") % {"number": written(seconds, 1)} if seconds < 10 else roughly(seconds)


def in_phases(times: Mapping[Part, float]) -> str:
    """As in "Queue 12 ms · Tool 1.4 s"."""
    return " · ".join(f"{each.label} {lasting(times[each])}" for each in PARTS if each in times)


@dataclass(frozen=True)
class Share:
    phase: Part
    seconds: float
    percent: float
    left: float
    width: float
    """Its place in the bar, in per cent."""

    @property
    def is_idle(self) -> bool:
        return self.phase in (*PAUSED, *Aside)


def shares(spans: Sequence[Span]) -> list[Share]:
    totals = {part: sum(each.seconds for each in spans if each.part == part) for part in PARTS}
    spent = {phase: seconds for phase, seconds in totals.items() if seconds}
    whole, room = sum(spent.values()), 100 - NARROWEST * len(spent)
    found, left = [], 0.0
    for phase, seconds in spent.items():
        width = NARROWEST + room * seconds / whole
        found.append(Share(phase, seconds, 100 * seconds / whole, left, width))
        left += width
    return found
