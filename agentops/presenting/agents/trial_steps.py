"""A trial's tool calls: what it read, and what would have become of each that it stopped before."""

from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_lazy as _

from turns.engine.gate.trials import TRIAL
from turns.models import AgentPlanItem, AgentTurn, Event, ItemKind


class Fate(models.TextChoices):
    DENIED = "denied", _("Would be denied")
    ALLOWED = "allowed", _("Would run without review")
    REVIEWED = "reviewed", _("Would be put to reviewers")


@dataclass(frozen=True)
class Stop:
    item: AgentPlanItem
    fate: Fate
    rule: str = ""
    """The one that would allow it. A denial names its rule in the item's error."""


@dataclass(frozen=True)
class TrialSteps:
    stops: list[Stop]
    others: list[AgentPlanItem]
    """Reads, questions, and calls that failed before the rules were asked."""


def steps_of(turn: AgentTurn) -> TrialSteps:
    items = list(turn.items.exclude(kind=ItemKind.MODEL))
    # After the items, so that each stopped one finds the event that was committed with it.
    events = turn.events.filter(type=Event.TRIAL_STOPPED)
    rules = {event.data["ordinal"]: event.note for event in events}
    steps = TrialSteps([], [])
    for item in items:
        if item.error_code == TRIAL:
            rule = rules[item.ordinal]
            steps.stops.append(Stop(item, Fate.ALLOWED if rule else Fate.REVIEWED, rule))
        elif item.error_code == "denied":
            steps.stops.append(Stop(item, Fate.DENIED))
        else:
            steps.others.append(item)
    return steps
