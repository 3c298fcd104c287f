"""The work card: where a turn stands, told from its rows. No model is asked, or believed.

Its only words from an agent are those of the announced plan, which stand apart as such.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from turns.models import AgentPlanItem, AgentTurn
from turns.planners.playbook.replay import PLAN
from turns.reports.deciders import Decider, Deciders, Next, Part, next_action
from turns.reports.plan import Entry, announced_plan
from turns.reports.sources import CardStep, Sources
from turns.toolkits import plan as planning


@dataclass(frozen=True)
class WorkCard:
    turn: AgentTurn
    """It has the request, the deadline, the cost, the owner and the last update."""
    steps: list[CardStep]
    plan: list[Entry]
    deciders: list[Decider]
    next_action: Next

    @property
    def done(self) -> list[CardStep]:
        """The steps that have ended, well or not."""
        return [step for step in self.steps if step.item.is_settled]

    @property
    def unsettled(self) -> list[CardStep]:
        return [step for step in self.steps if not step.item.is_settled]

    @property
    def stopped_writes(self) -> list[CardStep]:
        return [step for step in self.steps if step.is_stopped_by_trial]

    @property
    def next_at(self) -> datetime | None:
        """When it goes on by itself. A wait that outlasts the deadline has no such time."""
        is_timed = self.next_action == Next.GO_ON and self.turn.wake_at != self.turn.deadline
        return self.turn.wake_at if is_timed else None

    @property
    def must_decide(self) -> str:
        return "; ".join(dict.fromkeys(each.needs for each in self.deciders))

    @property
    def holder(self) -> str:
        """Who has it now."""
        if self.deciders:
            names = (str(each.person or Part.OPERATOR.label) for each in self.deciders)
            return ", ".join(dict.fromkeys(names))
        return "" if self.turn.has_ended else _("The agent")


def card_of(turn: AgentTurn, items: list[AgentPlanItem] | None = None) -> WorkCard:
    """A caller that has loaded the steps, with their grants, spares us that."""
    return _cards([turn], _items([turn.pk]) if items is None else {turn.pk: items})[0]


def cards_of(turns: Sequence[AgentTurn]) -> list[WorkCard]:
    """In eight queries, however many turns and steps. The caller may see these turns."""
    return _cards(turns, _items([turn.pk for turn in turns]))


def _cards(turns: Sequence[AgentTurn], items: dict[UUID, list[AgentPlanItem]]) -> list[WorkCard]:
    sources, deciders = Sources(turn_ids := [turn.pk for turn in turns]), Deciders(turn_ids)
    cards = []
    for turn in turns:
        own = items[turn.pk]
        action = next_action(turn, own)
        steps, plan = [sources.step(each) for each in own], announced_plan(turn, own)
        cards.append(WorkCard(turn, steps, plan, deciders.of(own, action), action))
    return cards


def _items(turn_ids: Collection[UUID]) -> dict[UUID, list[AgentPlanItem]]:
    """Arguments and results may be megabytes each, so only those of a plan are read."""
    items = AgentPlanItem.objects.filter(turn__in=turn_ids).select_related("grant")
    announcing = items.filter(tool__in=(PLAN, planning.plan.name)).select_related("artifact")
    plans = {each.pk: each for each in announcing}
    found = defaultdict(list)
    for item in items.defer("proposed_text", "arguments_text", "result_text"):
        found[item.turn_id].append(plans.get(item.pk, item))
    return found
