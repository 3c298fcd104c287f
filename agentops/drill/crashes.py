"""Drills that kill processes."""

import threading

from agentops.drill import clerk, counting
from agentops.drill.evidence import Evidence, Question
from agentops.drill.stage import Stage
from agentops.drill.wire import CRM, OUTBOX
from agentops.testing import Point, Reply, wait_until
from agentops.testing.model import Answer, Request


def kill_before_write(stage: Stage, evidence: Evidence) -> None:
    """At both ends of the gap: once the model has proposed the write, and as it is to begin."""

    def answer(request: Request) -> Answer:
        block = clerk.answer(request)
        if block.get("name") == "update_crm":
            stage.model.otherwise = clerk.answer
            stage.faults.arm(Point.MODEL_STORED)
        return block

    stage.model.otherwise = answer
    stage.faults.arm(Point.WRITE_INTENDED)
    ticket = stage.outside.open_ticket()
    turn = stage.finish(stage.run_agent(ticket))

    evidence.fault("Killed once the model had proposed the write", stage.victim(Point.MODEL_STORED))
    evidence.fault("Killed as the approved write was to begin", stage.victim(Point.WRITE_INTENDED))
    counting.one_of_each(stage, evidence, ticket, turn)
    label = f"Requests that the model server saw, for {clerk.ANSWERS} answers"
    evidence.outside(label, len(stage.model_requests(ticket)), clerk.ANSWERS, Question.RESUME)
    counting.knew_its_history(stage, evidence, ticket, turn)
    evidence.timeline("Workers lost", len(stage.events(turn["id"], "worker_lost")), 2)
    counting.settled_by_reconcile(stage, evidence, turn["id"], "not_committed")


def kill_after_write(stage: Stage, evidence: Evidence) -> None:
    """After each of the two writes, as one is settled by its hook and the other by its key."""
    ticket = stage.outside.open_ticket()
    turn_id = stage.run_playbook(ticket)
    for system, name in ((CRM, "CRM"), (OUTBOX, "outbox")):
        stage.faults.arm(Point.WRITE_RETURNED)
        stage.approve(turn_id)
        stage.at_rest(turn_id)
        writers = [each.process for each in stage.wire.writes(system, ticket)]
        had_written = stage.faults.victim(Point.WRITE_RETURNED) in writers
        label = f"Killed after it wrote to the {name}, before it could record that"
        evidence.fault(label, had_written and stage.victim(Point.WRITE_RETURNED))

    counting.one_of_each(stage, evidence, ticket, stage.finish(turn_id))
    sends = stage.wire.writes(OUTBOX, ticket)
    label = f"Different keys in the outbox's {len(sends)} requests"
    evidence.outside(label, len({each.key for each in sends}), 1, Question.ACTION)
    counting.settled_by_reconcile(stage, evidence, turn_id, "committed")
    attempts = stage.events(turn_id, "tool_started", of="send_message")
    evidence.timeline("Attempts to send the message", len(attempts), 2)
    grants = {each["data"].get("grant") for each in attempts} - {None}
    evidence.timeline("Approvals under which they ran", len(grants), 1, Question.APPROVAL)


def resume_from_middle(stage: Stage, evidence: Evidence) -> None:
    """Between the two writes, while the model is in the middle of its answer."""
    is_answering, may_end = threading.Event(), threading.Event()

    def answer(request: Request) -> Answer:
        block = clerk.answer(request)
        if block.get("name") != "send_message":
            return block
        stage.model.otherwise = clerk.answer
        is_answering.set()
        return Reply([block], hold=may_end)

    stage.model.otherwise = answer
    ticket = stage.outside.open_ticket()
    turn_id = stage.run_agent(ticket)
    try:
        stage.approve(turn_id)
        wait_until(is_answering.is_set, "the model to be asked what follows the CRM write")
        evidence.fault("Killed web and worker between the two writes", stage.cut_power())
    finally:
        may_end.set()
    before = stage.model_requests(ticket)
    stage.start_worker()
    stage.start_web()
    turn = stage.finish(turn_id)

    counting.one_of_each(stage, evidence, ticket, turn)
    after = stage.model_requests(ticket)[len(before) :]
    carried = len(clerk.results_in(after[0])) if after else 0
    label = "Tool results in the model's first request after the restart"
    evidence.outside(label, carried, len(clerk.results_in(before[-1])), Question.RESUME)
    label = "That request is the same as the one that was cut off"
    evidence.outside(label, after[:1] == before[-1:], True, Question.RESUME)
    counting.knew_its_history(stage, evidence, ticket, turn)
    counting.ran_each_read_once(stage, evidence, turn_id, "read_ticket", "check_account")
