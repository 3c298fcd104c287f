"""The drill in which time passes."""

from datetime import datetime, timedelta
from typing import Any

from agentops.drill import counting
from agentops.drill.evidence import BrokenOff, Evidence, Question
from agentops.drill.stage import Stage
from agentops.drill.wire import OUTBOX

HOURS = 24
NEW_ADDRESS = "moved@example.com"


def late_approval(stage: Stage, evidence: Evidence) -> None:
    """Two replies wait a day with nothing running. Both are approved. Then one customer moves."""
    steady, moving = stage.outside.open_ticket(), stage.outside.open_ticket()
    requests = [_request_to_reply(stage, ticket) for ticket in (steady, moving)]
    evidence.fault("Killed web and worker while two replies awaited approval", stage.cut_power())
    stage.clock.advance(hours=HOURS)
    stage.start_web()

    kept = [each for request in requests for each in stage.reviewer.pending(request["turn"])]
    label = "Requests still pending after the restart, and unchanged"
    evidence.api(label, sum(each in kept for each in requests), 2, Question.PAUSE)
    sent = sum(len(stage.wire.writes(OUTBOX, ticket)) for ticket in (steady, moving))
    evidence.outside("Requests that reached the outbox meanwhile", sent, 0, Question.PAUSE)
    answers = [stage.try_to_approve(each) for each in requests]
    evidence.api("Answers to the two late approvals", answers, [200, 200], Question.APPROVAL)
    if answers != [200, 200]:
        raise BrokenOff("The approvals were refused.")
    stage.outside.change_address(moving, NEW_ADDRESS)
    stage.start_worker()

    _is_honoured(stage, evidence, steady, requests[0])
    _is_not_honoured(stage, evidence, moving, requests[1])


def _request_to_reply(stage: Stage, ticket: str) -> Any:
    turn_id = stage.run_playbook(ticket)
    stage.approve(turn_id)
    return stage.request(turn_id)


def _is_honoured(stage: Stage, evidence: Evidence, ticket: str, request: Any) -> None:
    turn = stage.at_rest(request["turn"])
    asked, given = (
        datetime.fromisoformat(stage.events(turn["id"], type, of="send_message")[0]["at"])
        for type in ("approval_requested", "approval_given")
    )
    hours = (given - asked) / timedelta(hours=1)
    evidence.fault("The timeline has the approval late by", hours >= HOURS and f"{hours:.1f} hours")
    counting.one_of_each(stage, evidence, ticket, turn)
    recipients, approved = stage.outside.recipients(ticket), request["facts"]["recipient"]
    label = "The approval whose facts held sent a message to"
    evidence.outside(label, recipients, [approved], Question.APPROVAL)
    counting.ran_each_read_once(stage, evidence, turn["id"], "read_ticket", "check_account")


def _is_not_honoured(stage: Stage, evidence: Evidence, ticket: str, request: Any) -> None:
    turn_id = stage.at_rest(request["turn"])["id"]
    old, new = request["facts"]["recipient"], stage.outside.address(ticket)
    evidence.fault("The other customer moved after the approval", old != new and f"{old} to {new}")
    label = "Requests to the outbox under the approval whose facts changed"
    evidence.outside(label, len(stage.wire.writes(OUTBOX, ticket)), 0, Question.APPROVAL)
    causes = [each["data"]["cause"] for each in stage.events(turn_id, "approval_stale")]
    evidence.timeline("That approval went stale as", causes, ["facts_changed"], Question.APPROVAL)
    fresh = stage.request(turn_id)
    label = "A new request shows the reviewer"
    evidence.api(label, fresh["facts"]["recipient"], NEW_ADDRESS, Question.APPROVAL)

    left = datetime.fromisoformat(fresh["expires_at"]) - stage.clock.now()
    stage.clock.advance(seconds=left.total_seconds() + 1)
    label = f"The answer to approving it after its {left / timedelta(hours=1):.0f} hours"
    evidence.api(label, stage.try_to_approve(fresh), 409, Question.APPROVAL)
