from decimal import Decimal

from turns.engine.steps import Steps
from turns.models import AgentPlanItem, ItemKind
from turns.planners.model.calls import ModelCall
from turns.planners.model.conversation import Conversation, calls_of
from turns.planners.model.repeats import check_for_repeats


def plan(steps: Steps) -> str:
    """Ask the model, settle the calls that it makes, and ask again, until it answers in words."""
    conversation, taken = Conversation(steps.turn), 0
    while True:
        reply = steps.items[taken] if taken < len(steps.items) else _next_reply(steps, taken)
        if steps.is_ready(reply):
            check_for_repeats(steps.turn, steps.items)
            ModelCall(steps, reply, conversation).make()
        steps.pause_unless_settled([reply])
        if (stored := reply.result)["is_final"]:
            return str(stored["text"])
        calls = calls_of(reply, steps.items)
        steps.settle(calls)
        conversation.add_exchange(reply, calls)
        taken += 1 + len(calls)


def _next_reply(steps: Steps, taken: int) -> AgentPlanItem:
    def add() -> AgentPlanItem:
        if taken < len(steps.items):  # An earlier try was committed, though its answer was lost.
            return steps.items[taken]
        model = steps.turn.version.model
        return steps.journal.add(kind=ItemKind.MODEL, model=model, cost=Decimal(0))

    steps.check()
    return steps.journal.write(add)
