"""What `agentops verify` finds after the database was changed behind the product's back."""

import json
import re
from datetime import timedelta

import pytest

from agentops.sdk import Run, tool
from agentops.testing import call
from approvals.audit.chain import digest
from approvals.models import (
    ApprovalDecision,
    ApprovalGrant,
    ApprovalRequest,
    Checkpoint,
    HeadNode,
    RuleVersion,
    Seat,
    TrailEntry,
)
from tests.agentops.audit.tampering import delete, faults, recompute, run, swap, tampering
from tools.base import clock
from turns.actions.answer import answer
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.models import AgentTurn, AgentVersion, Artifact, Question

# Each harms a chain at its third link.
HARMS = {
    "changed": lambda rows: rows.filter(seq=3).update(at=clock.now() + timedelta(days=1)),
    "deleted": lambda rows: delete(rows.filter(seq=3)),
    "reordered": lambda rows: swap(rows, 3, 4),
    "cut off": lambda rows: delete(rows.filter(seq__gte=3)),
}


@pytest.fixture
def signed(refunded):
    assert run("sign") == (0, "All is signed.\n")
    return refunded


def seq_of(turn, type):
    return turn.events.filter(type=type).last().seq


def test_a_whole_record_verifies_and_says_how_much_is_unsigned(engine, model, rita, ravi, signed):
    assert "Not signed" not in run("verify")[1]
    model.script(call("refund_order", {"order_id": "7", "amount": "40"}), "Done")
    turn = engine.run("support", "Refund order 7")
    request, less = engine.request(turn), {"order_id": "7", "amount": "4"}
    edit(request.pk, reviewer=ravi, seen_hash=request.action_hash, arguments=less)
    engine.approve(turn)
    status, said = run("verify")
    assert status == 0
    assert f"Turns: 2. Events: {signed.last_seq + turn.last_seq}." in said
    assert f"so not proven: {turn.last_seq}." in said


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("is_trail", [False, True])
def test_harm_to_a_chain_is_found_and_placed(signed, harm, is_trail):
    rows = TrailEntry.objects.all() if is_trail else signed.events.all()
    place = "trail, entry" if is_trail else f"turn {signed.pk}, event"
    last = rows.count()
    with tampering():
        HARMS[harm](rows)
        assert faults().startswith(f"{place} 3: ")

        recompute(rows, None if is_trail else signed)
        seq = {"cut off": 3}.get(harm, last)  # The first signed link that is gone or differs.
        assert re.search(f"^{place} {seq}: .* checkpoint", faults(), re.MULTILINE)


def test_the_removal_of_a_whole_turn_is_found(engine, signed):
    with tampering():
        delete(signed.events.all())
        delete(AgentTurn.objects.filter(pk=signed.pk))
        assert f"turn {signed.pk}, event 1: The whole chain is missing." in faults()


def test_content_that_was_changed_along_with_its_digest_is_found(signed):
    with tampering():
        AgentTurn.objects.update(message="Forged")
        data = signed.events.get(seq=1).data
        data["message_digest"] = digest(signed.session.salt, "Forged")
        signed.events.filter(seq=1).update(data_text=json.dumps(data))
        recompute(signed.events.all(), signed)
        assert faults().startswith(f"turn {signed.pk}, event {signed.last_seq}: It is not the one")


def test_changed_content_is_found_at_its_event(signed, sue):
    turns, write = AgentTurn.objects, signed.items.filter(tool="refund_order")
    requests, decisions = ApprovalRequest.objects, ApprovalDecision.objects
    for rows, change, event in [
        (turns, {"message": "Forged"}, "turn_submitted"),
        (AgentVersion.objects, {"prompt": "Forged"}, "turn_submitted"),
        (requests, {"summary": "Forged"}, "approval_requested"),
        (turns, {"input_text": "{}"}, "turn_submitted"),
        (turns, {"requester": sue}, "turn_submitted"),
        (turns, {"output_text": "Forged"}, "turn_completed"),
        (turns, {"status": "cancelled"}, "turn_completed"),
        (write, {"proposed_text": "{}"}, "tool_proposed"),
        (write, {"tool": "send_mail"}, "tool_proposed"),
        (write, {"arguments_text": "{}"}, "tool_started"),
        (write, {"result_text": "1"}, "tool_completed"),
        (write, {"status": "failed"}, "tool_completed"),
        (requests, {"arguments_text": "{}"}, "approval_requested"),
        (requests, {"facts_text": "{}"}, "approval_requested"),
        (requests, {"action_hash": "0" * 64}, "approval_requested"),
        (requests, {"terms_text": "not even JSON"}, "approval_requested"),
        (decisions, {"reviewer": sue}, "approval_given"),
        (decisions, {"verdict": "reject"}, "approval_given"),
        (decisions, {"reason": "Forged"}, "approval_given"),
        (Seat.objects, {"person": sue}, "approval_given"),
        (ApprovalGrant.objects, {"action_hash": "0" * 64}, "approval_given"),
        (signed.events.filter(type="turn_paused"), {"note": "Forged"}, "turn_paused"),
    ]:
        with tampering():
            rows.update(**change)
            assert f"turn {signed.pk}, event {seq_of(signed, event)}: " in faults(), change


def test_a_decision_that_was_removed_or_made_up_is_found(signed, ravi):
    with tampering():
        ApprovalRequest.objects.get().decisions.create(reviewer=ravi, verdict="approve")
        assert "records one of the decisions on request" in faults()
        delete(ApprovalDecision.objects.all())
        assert f"event {seq_of(signed, 'approval_given')}: A row that it refers to" in faults()


def test_a_reason_that_was_blanked_is_found(engine, rita):
    turn = engine.run("refund", order_id="7", amount="1")
    request = engine.request(turn)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Fraud")
    with tampering():
        turn.events.update(note="")
        assert f"event {seq_of(turn, 'approval_rejected')}: Its note is not" in faults()


def test_a_changed_artifact_preview_or_answer_is_found(engine, sam):
    @tool(mode="safe_readonly")
    def read_much() -> str:
        return "x" * 100_000

    def curious(run: Run) -> str:
        run.call(read_much)
        return run.ask("Why?")

    engine.install(read_much)
    turn = engine.play(curious)
    answer(Question.objects.get().pk, actor=sam, value="Because")
    assert run("verify")[0] == 0
    for rows, change, words in [
        (Artifact.objects, {"content": b'"y"'}, "The result of step 1"),
        (turn.items.filter(ordinal=1), {"result_text": '"y"'}, "The result of step 1"),
        (Question.objects, {"answer_text": '"No"'}, "The answer to step 2"),
    ]:
        with tampering():
            rows.update(**change)
            assert words in faults()


def test_changed_content_in_the_trail_or_in_a_rule_is_found(engine):
    engine.rules({"tool": "refund_order", "effect": "deny"})
    last = TrailEntry.objects.last().seq
    with tampering():
        RuleVersion.objects.update(spec_text="{}")
        TrailEntry.objects.filter(seq=2).update(subject="someone else")
        assert re.findall(r"^trail, entry (\d+)", faults(), re.MULTILINE) == ["2", str(last)]


def test_harm_to_the_signatures_is_found(engine, signed):
    engine.run("refund", order_id="8", amount="1")
    run("sign")
    second = Checkpoint.objects.filter(number=2)
    for harm, words in [
        (lambda: delete(second), "checkpoint 2: It is missing."),
        (lambda: second.update(text="{}"), "checkpoint 2: It was changed"),
        (lambda: second.update(signature="nonsense"), "checkpoint 2: It was changed"),
        (lambda: second.update(number=9), "checkpoint 9: It was signed as number 2."),
        (lambda: delete(HeadNode.objects.exclude(path="/")), "signed heads, node /"),
    ]:
        with tampering():
            harm()
            assert words in faults()


def test_heads_kept_elsewhere_reveal_a_rollback(engine, signed, tmp_path):
    kept = tmp_path / "heads.jsonl"
    assert run("heads", "--out", kept)[0] == 0
    engine.run("refund", order_id="8", amount="1")
    assert run("verify", "--heads", kept)[0] == run("verify", kept)[0] == 0
    with tampering():
        for rows in (Checkpoint.objects, HeadNode.objects, signed.events):
            delete(rows.all())
        delete(AgentTurn.objects.filter(pk=signed.pk))
        assert run("verify")[0] == 0
        said = faults("--heads", kept)
        assert "checkpoint 2: The kept heads name it." in said
        assert f"turn {signed.pk}, event 1: The whole chain is missing." in said
