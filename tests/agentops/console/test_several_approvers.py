import pytest

from agentops.sdk import tool
from approvals.people.absences import plan_absence
from tests.agentops.console.pages import post, request_path, turn_path, visit
from tests.support.people import reviewer
from tools.base.clock import after
from turns.actions.edit import edit

STAGES = [{"reviewers": "managers"}, {"reviewers": "finance"}]


@pytest.fixture
def ask(engine):
    def ask(**terms):
        engine.rules({"tool": "refund_order", "effect": "require", **terms})
        return engine.request(engine.run("refund", order_id="1042", amount="240.00"))

    return ask


def page(user, request):
    return visit(user, request_path(request))


def test_two_stages_show_who_approved_for_whom_and_who_is_next(engine, ask, sam, rita):
    max_, fay = reviewer("max", "managers"), reviewer("fay", "finance")
    plan_absence(max_, actor=max_, stand_in="rita", ends_at=after(3600))
    asked = ask(stages=STAGES)
    early = page(fay, asked)
    assert "disabled" in early.button("Approve").attributes
    assert "not your turn" in early["approve-note"].text
    assert "The rule Rule 1 asks for review" in early["origin"].text

    first = page(rita, asked).press("Approve")
    engine.work()
    assert "Approved" not in first.text
    assert "still needs 1 reviewer from finance" in first["counted"].text
    assert "managers 1 of 1 rita approved for max" in first["approvals"].text
    assert "1 of 2 · needs 1 reviewer from finance Yours" in visit(fay, "/admin/inbox/").rows[0]
    assert "With fay" in visit(rita, "/admin/inbox/?show=others").rows[0]
    turn = visit(sam, turn_path(asked.link.turn))
    assert turn["wait"].text.startswith("Waiting for 1 reviewer from finance.")
    assert "rita gave one of the approvals" in turn["timeline"].text
    assert "standing in for max" in turn["timeline"].text

    assert "Approved by rita for max and fay." in page(fay, asked).press("Approve")["receipt"].text


def test_a_second_click_is_harmless_but_a_real_refusal_is_shown(ask, rita, ravi):
    asked = ask(quorum=2)
    opened = page(rita, asked)
    assert "more approvals than yours" in opened["approve-note"].text
    assert [opened.press("Approve").status for _ in "ab"] == [200, 200]
    assert opened.press("Approve", {"~hash": "0" * 64}).status == 409
    page(ravi, asked).press("Reject this", reason="No.")
    late = opened.press("Approve")
    assert (late.status, "already rejected" in late.text) == (409, True)


def test_a_request_is_claimed_reassigned_and_discussed(ask, sam, rita, ravi):
    asked = ask()
    claimed = page(ravi, asked).press("Claim")
    assert claimed["owner"].text == "Owner ravi, who claimed it"
    assert visit(rita, "/admin/inbox/?show=mine").rows == []
    assert claimed.press("Reassign")["owner"].text == "Owner rita"
    assert claimed.press("Reassign", owner="sam").status == 400
    assert post(sam, request_path(asked, "claim")).status == 403

    for _ in "ab":
        said = page(sam, asked).press("Comment", text="<b>Urgent</b>")
    assert said["thread"].text == "S sam just now <b>Urgent</b>"
    assert said.press("Comment", text="\0").status == 400
    timeline = visit(sam, turn_path(asked.link.turn))["timeline"].text
    assert "ravi claimed the request" in timeline
    assert "on order 1042” to rita." in timeline


def test_the_page_says_when_it_reminds_and_escalates(engine, clock, ask, sam, rita):
    reviewer("max", "managers"), reviewer("fay", "finance")
    times = {"escalate_after_seconds": 7300, "remind_after_seconds": 600}
    asked = ask(reviewers="managers", escalate_to="finance", **times)
    assert "Escalates to finance in 2 h" in page(sam, asked)["approvals"].text
    assert "Reminder in" in page(sam, asked)["standing"].text
    clock.advance(seconds=7400)
    engine.work()
    assert "Can approve fay, max" in page(sam, asked)["standing"].text
    assert "so finance may now decide it too" in visit(sam, turn_path(asked.link.turn)).text


def test_an_unused_approval_is_revoked(engine, ask, sam, rita, outside):
    asked = ask()
    approved = page(rita, asked).press("Approve")
    assert "revoke" not in page(sam, asked)
    assert approved.press("Revoke the", reason=" ").status == 400
    for _ in "ab":
        revoked = approved.press("Revoke the", reason="Wrong order.")
    engine.work()
    assert revoked["ending"].text == "Revoked by rita. It will not run. Wrong order."
    assert (revoked.status, outside.refunds) == (200, [])


def test_revoking_too_late_says_so(engine, ask, rita):
    approved = page(rita, ask()).press("Approve")
    engine.work()
    assert "too late" in approved.press("Revoke the", reason="Wait!").text


def test_a_request_that_nobody_may_decide_says_who_is_missing(ask, olga):
    asked = ask(reviewers="finance")
    assert "It needs 1 reviewer from finance" in page(olga, asked)["stranded"].text
    assert "operator to find someone" in visit(olga, turn_path(asked.link.turn))["wait"].text


def test_what_a_rule_allowed_does_not_read_as_approved(engine, sam):
    engine.rules({"tool": "refund_order", "effect": "allow"})
    _, turn = [engine.run("refund", order_id="7", amount="5") for _ in "ab"]
    allowed = page(sam, turn.items.last().request)
    assert "Allowed by the rule “Rule 1”, with no review" in allowed["receipt"].text
    assert "Allowed by a rule Asked for by sam" in allowed["neighbours"].text
    assert "Approved" not in allowed.text
    assert "The rule “Rule 1” allowed" in visit(sam, turn_path(turn))["timeline"].text


def test_an_old_login_is_offered_a_new_one(clock, ask, rita):
    asked = ask(fresh_login_seconds=300)
    opened = page(rita, asked)
    clock.advance(seconds=400)
    refused = opened.press("Approve")
    assert (refused.status, "disabled" in refused.button("Approve").attributes) == (403, True)
    assert refused["log-in-again"].get("href").endswith(f"?next={request_path(asked)}")
    assert "Approved by rita" in page(rita, asked).press("Approve").text


def test_after_two_edits_the_original_proposal_is_shown_too(propose, rita):
    request = propose(tool(name="pay")(_pay), amount=10)
    for amount in (20, 30):
        assert "since-proposed" not in page(rita, request)
        seen = {"seen_hash": request.action_hash, "arguments": {"amount": amount}}
        request = edit(request.pk, reviewer=rita, **seen)
    assert page(rita, request)["since-proposed"].text.endswith("Amount 10 30")


def _pay(amount: int) -> None: ...
