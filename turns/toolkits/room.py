from tools.base.limits import limits
from turns.models import AgentPlanItem
from turns.providers.windows import window_of

MOST_BYTES, LEAST_BYTES = 8000, 200
BYTES_A_TOKEN_OF_BUDGET = 0.5
"""At four bytes a token, this is an eighth of a prompt."""


def room_for(call: AgentPlanItem) -> int:
    """The bytes that a paged result may take: little of the window of the model that asked."""
    room = min(MOST_BYTES, limits().inline_result_bytes // 4)
    replies = AgentPlanItem.objects.filter(turn=call.turn_id, ordinal=call.proposed_by or 0)
    if model := replies.values_list("model", flat=True).first():
        room = min(room, int(window_of(model).budget * BYTES_A_TOKEN_OF_BUDGET))
    return max(room, LEAST_BYTES)
