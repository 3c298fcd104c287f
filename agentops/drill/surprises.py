"""Drills in which a caller, the helpdesk or the model's provider does the unexpected."""

from concurrent.futures import ThreadPoolExecutor

from agentops.drill import counting
from agentops.drill.evidence import BrokenOff, Evidence, Question
from agentops.drill.stage import Stage, has_died, new_key
from agentops.drill.wire import CRM, OUTBOX
from agentops.testing.client import Response


def duplicate_request(stage: Stage, evidence: Evidence) -> None:
    """Twice at once, and again once the work is done. Each approval is delivered twice too."""
    ticket = stage.outside.open_ticket()
    key, body = f"delivery-{ticket}", {"input": {"ticket_id": ticket}}

    def deliver(_: object = None) -> Response:
        path = f"agents/triage/ticket-{ticket}"
        return stage.operator.send("POST", path, body, {"Idempotency-Key": key})

    with ThreadPoolExecutor(2) as callers:
        answers = list(callers.map(deliver, range(2)))
    evidence.fault(f"Deliveries at once with the Idempotency-Key {key}", len(answers))
    evidence.api("Their answers", sorted(each.status for each in answers), [200, 202])
    turns = stage.operator.get(f"turns?session=ticket-{ticket}")["results"]
    evidence.api("Turns that they made", len(turns), 1, Question.ACTION if turns else None)
    if len(turns) != 1:
        raise BrokenOff("There is no one turn to follow.")

    turn_id, echoes = turns[0]["id"], []
    for _ in (CRM, OUTBOX):
        request = stage.request(turn_id)
        stage.reviewer.approve(request)
        echoes.append(stage.try_to_approve(request))
    turn = stage.finish(turn_id)
    is_same = deliver().body.get("id") == turn_id
    evidence.api("A third delivery, after the end, got that turn", is_same, True, Question.ACTION)
    evidence.api("Answers to each approval's second delivery", echoes, [409, 409])
    counting.one_of_each(stage, evidence, ticket, turn)
    evidence.timeline("Approvals given", len(stage.events(turn_id, "approval_given")), 2)


def changed_schema(stage: Stage, evidence: Evidence) -> None:
    """First of a read, which must fail before anything rests on it. Then of a write."""
    outside = stage.outside
    ticket = outside.open_ticket()
    with outside.renamed("accounts", "plan", "tier"):
        evidence.fault("An account has 'tier' for 'plan'", outside.fields("accounts"))
        turn = stage.at_rest(stage.run_playbook(ticket))
    turn_id = turn["id"]
    failures = stage.events(turn_id, "tool_failed", of="check_account")
    codes = [each["data"]["code"] for each in failures]
    evidence.timeline("The read failed as", codes, ["unexpected_result"])
    is_named = turn["status"] == "failed" and "result.plan" in turn["error"]
    evidence.api("The turn failed, and its error names the field", is_named, True)
    evidence.outside("Notes in the CRM by then", len(outside.notes(ticket)), 0, None)

    stage.retry(turn_id, "The helpdesk has its old field back.")
    with outside.renamed("crm_notes", "number", "id"):
        evidence.fault("After a retry, a note has 'id' for 'number'", outside.fields("crm_notes"))
        turn = stage.finish(turn_id)
    counting.one_of_each(stage, evidence, ticket, turn)
    flags = [
        each["data"].get("code")
        for each in stage.events(turn_id, "tool_completed", of="update_crm")
    ]
    evidence.timeline("The write was committed, and flagged as", flags, ["unexpected_result"])
    counting.ran_each_read_once(stage, evidence, turn_id, "read_ticket")


def timeout_after_commit(stage: Stage, evidence: Evidence) -> None:
    ticket = stage.outside.open_ticket()
    stage.wire.lose_next_answer()
    turn = stage.finish(stage.run_playbook(ticket))

    failures = stage.events(turn["id"], "tool_failed", of="update_crm")
    timeouts = [each["note"] for each in failures if each["data"]["code"] == "timeout"]
    evidence.fault("The CRM committed and fell silent", stage.outside.notes(ticket) and timeouts)
    counting.one_of_each(stage, evidence, ticket, turn)
    for write in stage.wire.writes(CRM, ticket)[:1]:
        label = f"Process {write.process}, which was stuck in the call, has ended"
        evidence.outside(label, has_died(write.process), True, None)
    counting.settled_by_reconcile(stage, evidence, turn["id"], "committed")


def rotate_key(stage: Stage, evidence: Evidence) -> None:
    """In the worse order: the old key is revoked in mid-turn, before the new one is in its file."""
    model, ticket = stage.model, stage.outside.open_ticket()
    turn_id = stage.run_agent(ticket)
    request = stage.request(turn_id)
    old_key, model.api_key = model.api_key, new_key()
    stage.reviewer.approve(request)
    turn = stage.at_rest(turn_id)
    evidence.fault("The provider refused the old key", old_key in model.refused_keys and old_key)
    evidence.api("The turn stopped with", turn["error_code"], "bad_key")

    stage.write_key(model.api_key)
    stage.retry(turn_id, "The new key is in its file.")
    turn = stage.finish(turn_id)
    counting.one_of_each(stage, evidence, ticket, turn)
    evidence.outside("Requests with the old key", model.refused_keys.count(old_key), 1, None)
    before, after = (
        [each.process for each in stage.wire.writes(system, ticket)] for system in (CRM, OUTBOX)
    )
    evidence.outside("One process wrote both before the new key and after", after, before, None)
    counting.knew_its_history(stage, evidence, ticket, turn)
    counting.ran_each_read_once(stage, evidence, turn_id, "read_ticket", "check_account")
