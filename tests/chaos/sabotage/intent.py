"""As a toolkit, this breaks the intent record: nothing stored says that a call is under way."""

from turns.engine import outcomes
from turns.models import AgentPlanItem

recorded = outcomes.begin


def unrecorded(turn, item, **data):
    recorded(turn, item, **data)
    if item.writes:
        AgentPlanItem.objects.filter(pk=item.pk).update(status="planned", doubted_since=None)


outcomes.begin = unrecorded
