"""A turn's events as sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from approvals.models import ApprovalRequest, Cause
from turns.models import AgentEvent, AgentPlanItem, Event

# The tone of each event's dot, and its sentence.
SENTENCES: dict[str, tuple[str, str]] = {
    Event.TURN_SUBMITTED: ("busy", "{actor} submitted the task."),
    Event.TURN_DUE: ("quiet", "The turn became ready for a worker."),
    Event.TURN_STARTED: ("quiet", "A worker started the turn."),
    Event.TURN_PAUSED: ("quiet", "The turn paused, and freed its worker."),
    Event.TURN_RESUMED: ("quiet", "A worker resumed the turn."),
    Event.TURN_COMPLETED: ("good", "The turn completed."),
    Event.TURN_FAILED: ("bad", "The turn failed."),
    Event.TURN_CANCELLED: ("bad", "The turn was cancelled."),
    Event.TURN_RETRIED: ("busy", "{actor} retried the turn."),
    Event.CANCEL_REQUESTED: ("waiting", "{actor} asked to cancel the turn."),
    Event.WORKER_LOST: ("bad", "The worker was lost."),
    Event.MODEL_STARTED: ("quiet", "The model was asked{again}."),
    Event.MODEL_COMPLETED: ("good", "The model answered."),
    Event.MODEL_FAILED: ("bad", "The model call failed."),
    Event.TOOL_PROPOSED: ("quiet", "The agent proposed a call of {tool}."),
    Event.TOOL_STARTED: ("busy", "“{step}” began{again}."),
    Event.TOOL_PROGRESS: ("quiet", "“{step}” has done {progress}."),
    Event.TOOL_COMPLETED: ("good", "“{step}” finished."),
    Event.TOOL_FAILED: ("bad", "“{step}” failed."),
    Event.TOOL_IN_DOUBT: ("bad", "It is not known whether “{step}” happened."),
    Event.ITEM_CANCELLED: ("quiet", "“{step}” was cancelled before it ran."),
    Event.APPROVAL_REQUESTED: ("waiting", "Approval was requested for “{step}”.{cause}"),
    Event.APPROVAL_GIVEN: ("good", "{actor} approved “{step}”."),
    Event.APPROVAL_REJECTED: ("bad", "{actor} rejected “{step}”."),
    Event.APPROVAL_EDITED: ("waiting", "{actor} edited “{step}”."),
    Event.APPROVAL_EXPIRED: ("bad", "Nobody decided “{step}” in time."),
    Event.APPROVAL_STALE: ("waiting", "The request for “{step}” went stale.{cause}"),
    Event.APPROVAL_WITHDRAWN: ("quiet", "The request for “{step}” was withdrawn.{cause}"),
    Event.GRANT_VOIDED: ("waiting", "The approval of “{step}” no longer holds.{cause}"),
    Event.RECHECK_REQUESTED: ("quiet", "{actor} asked to check the facts of “{step}” again."),
    Event.LIMITS_RAISED: ("busy", "{actor} raised the turn's limits."),
    Event.OWNER_CHANGED: ("quiet", "{actor} changed the turn's owner."),
    Event.ATTEMPT_ENDED: ("quiet", "The unknown attempt at “{step}” is no longer running."),
    Event.LATE_RESULT: ("waiting", "The unknown attempt at “{step}” reported back."),
    Event.DOUBT_REMAINS: ("bad", "It is still not known whether “{step}” happened."),
    Event.DOUBT_RESOLVED: ("good", "{actor} found out whether “{step}” happened."),
    Event.WAIT_STARTED: ("waiting", "The turn began to wait: {step}"),
    Event.WAIT_ENDED: ("good", "The wait is over: {step}"),
    Event.WAIT_TIMED_OUT: ("bad", "The wait timed out: {step}"),
    Event.QUESTION_ANSWERED: ("good", "{actor} answered “{step}”."),
    Event.ANSWER_REFUSED: ("bad", "The answer to “{step}” would not do."),
    Event.SIGNAL_RECEIVED: ("busy", "{actor} sent a signal."),
    Event.VALUE_RECORDED: ("quiet", "“{step}” was recorded."),
    Event.VALUE_FAILED: ("bad", "“{step}” failed."),
}


@dataclass(frozen=True)
class Line:
    event: AgentEvent
    tone: str
    sentence: str
    request: ApprovalRequest | None


def timeline(
    events: Sequence[AgentEvent],
    items: Sequence[AgentPlanItem],
    requests: Sequence[ApprovalRequest],
) -> list[Line]:
    items_by_ordinal = {item.ordinal: item for item in items}
    requests_by_id = {str(request.pk): request for request in requests}
    lines = []
    for event in events:
        item = items_by_ordinal.get(event.data.get("ordinal", -1))
        request = requests_by_id.get(event.data.get("request", ""))
        tone, sentence = SENTENCES.get(event.type, ("quiet", "{wording}."))
        lines.append(Line(event, tone, sentence.format_map(_words(event, item, request)), request))
    return lines


def _words(
    event: AgentEvent, item: AgentPlanItem | None, request: ApprovalRequest | None
) -> dict[str, object]:
    data = event.data
    attempt, cause, total = data.get("attempt", 1), data.get("cause"), data.get("total")
    return defaultdict(
        str,
        wording=event.wording,
        actor=event.actor or "The system",
        tool=item.tool if item else "a tool",
        step=request or item,  # A request keeps its words, while an edit changes the item's.
        again=f" (attempt {attempt})" if attempt > 1 else "",
        cause=f" {Cause(cause).label}." if cause in Cause.values else "",
        progress=f"{data.get('done', 'some')}{'' if total is None else f' of {total}'}",
    )
