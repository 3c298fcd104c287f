"""What an unfinished turn waits for, in a sentence."""

from datetime import timedelta

from tools.base import clock
from turns.models import AgentTurn, TurnStatus

WORKER_OVERDUE = timedelta(seconds=10)


def waits_for(turn: AgentTurn) -> str:
    """It reads only the turn's own row, so a list can say it for every turn."""
    if turn.has_ended:
        return ""
    if turn.cancel_requested_at:
        return "Cancelling, once the step that has started is recorded."
    if turn.due_at and clock.now() - turn.due_at > WORKER_OVERDUE:
        return "No worker has taken it. They are all busy, or none is running."
    if turn.status == TurnStatus.WAITING and turn.wake_at:
        return f"Waiting to try again at {turn.wake_at:%H:%M:%S} UTC."
    sentences: dict[str, str] = {
        TurnStatus.CREATED: "Waiting for an earlier turn of its session to end.",
        TurnStatus.PLANNED: "Waiting for a worker.",
        TurnStatus.RUNNING: "A worker is on it.",
        TurnStatus.AWAITING_APPROVAL: "Waiting for a reviewer.",
        TurnStatus.NEEDS_OPERATOR: "Waiting for an operator.",
    }
    return sentences.get(turn.status, "Waiting.")
