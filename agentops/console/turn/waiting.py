"""What an unfinished turn waits for, in a sentence."""

from datetime import datetime

from agentops.console.workers.fleet import Fleet
from tools.base import clock
from turns.models import AgentTurn, TurnStatus, Wait
from turns.models.service import in_words

WAITS: dict[str, str] = {
    Wait.APPROVAL: "Waiting for {reviewers}.",
    Wait.RETRY: "Waiting to try again at {time}.",
    Wait.OPERATOR: "Waiting for an operator.",
    Wait.EVIDENCE: "Waiting to look again for a write's effect at {time}.",
    Wait.TIMER: "Sleeping until {time}.",
    Wait.ANSWER: "Waiting for an answer until {time}.",
    Wait.SIGNAL: "Waiting for a signal until {time}.",
    Wait.PAUSE: "Waiting for an operator to resume {source}.",
    Wait.OUTAGE: "Waiting for {source} to recover.",
    Wait.CAPACITY: "Waiting for its turn to call {source}.",
}
OPERATOR_TASKS = {
    "outcome_unknown": "say what happened",
    "deadline": "move its deadline",
    "step_limit": "raise its step limit",
    "token_limit": "raise its token limit",
    "cost_limit": "raise its cost limit",
    "daily_budget": "raise today's budget, or for midnight UTC",
    "no_approver": "find someone who may approve it",
    "encryption_key_missing": "restore its encryption key",
    "playbook_changed": "deal with a changed playbook",
}


def waits_for(turn: AgentTurn, fleet: Fleet, reviewers: str = "") -> str:
    """It reads only the turn's own row, so a list can say it for every turn.

    A page that has read its requests can name the `reviewers`.
    """
    if turn.has_ended:
        return ""
    is_ripe = turn.wake_at is not None and turn.wake_at <= clock.now()
    needs_worker = is_ripe or turn.status in (TurnStatus.PLANNED, TurnStatus.RUNNING)
    if needs_worker and (obstacle := why_no_worker(turn, fleet)):
        return obstacle
    if turn.cancel_requested_at:
        return "Cancelling, once the step that has started is recorded."
    if turn.status == TurnStatus.CREATED:
        return "Waiting for an earlier turn of its session to end."
    if turn.status == TurnStatus.RUNNING:
        return "A worker is on it."
    if turn.status == TurnStatus.PLANNED:
        are_busy = 0 < fleet.processes <= fleet.busy
        return "Waiting for a worker. All are busy." if are_busy else "Waiting for a worker."
    return _paused(turn, reviewers or "a reviewer")


def why_no_worker(turn: AgentTurn, fleet: Fleet) -> str:
    if not fleet.is_alive:
        return "Waiting for a worker, and none is running."
    if turn.state_version > fleet.state_version:
        return "Waiting for a newer worker. Those that are running are too old to read this turn."
    return ""


def moment(time: datetime) -> str:
    if time.date() == clock.now().date():
        return f"{time:%H:%M:%S} UTC"
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def _paused(turn: AgentTurn, reviewers: str) -> str:
    if turn.waiting_for == Wait.OPERATOR and turn.error_code in OPERATOR_TASKS:
        return f"Waiting for an operator to {OPERATOR_TASKS[turn.error_code]}."
    time = moment(turn.wake_at) if turn.wake_at else "a later time"
    if turn.wake_at == turn.deadline:  # The wait itself would end later.
        if turn.waiting_for == Wait.RETRY:
            return f"Its next attempt is due only after its deadline, {time}."
        time = f"its deadline, {time}"
    sentence = WAITS.get(turn.waiting_for, "Waiting.")
    return sentence.format(time=time, reviewers=reviewers, source=in_words(turn.error_source))
