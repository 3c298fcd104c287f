import uuid

import pytest

from agentops.presenting.turn.sentences import SENTENCES
from agentops.sdk import Retryable, Run, ToolError, playbook, tool
from tests.agentops.console.pages import client_of, post, request_path, turn_path, visit
from turns.models import Artifact, Event


@pytest.fixture
def failed(engine, outside):
    """Its first step worked. Its second fails until the outside is `mended`."""

    @tool(mode="safe_readonly")
    def count_stock() -> int:
        return 3

    @tool(mode="safe_readonly")
    def read_prices() -> int:
        if not outside.get("mended"):
            raise ToolError("The price list is locked.")
        return 5

    @playbook
    def audit(run: Run) -> str:
        return str(run.call(count_stock) * run.call(read_prices))

    engine.install(count_stock, read_prices, audit)
    return engine.run("audit")


def test_a_waiting_turn_names_its_request_and_its_reviewers(refund, sam, ravi):
    state = visit(sam, turn_path(refund))["state"].text
    assert "Refund 240.00 on order 1042 has 3 days left" in state
    assert "Who can approve it: ravi, rita." in state


def test_a_turn_that_no_worker_takes_says_so(engine, clock, sam):
    turn = engine.submit("refund", order_id="1", amount="5")
    clock.advance(minutes=1)
    assert "none is running" in visit(sam, turn_path(turn))["state"].text


def test_a_turn_that_backs_off_gives_the_time_of_its_next_attempt(engine, propose, sam):
    @tool
    def pay() -> None:
        raise Retryable("The bank is busy.", retry_after=600)

    turn = propose(pay).link.turn
    engine.approve(turn)
    assert f"try again at {turn.wake_at:%H:%M:%S}" in visit(sam, turn_path(turn))["state"].text


def test_the_timeline_tells_the_story_in_order(engine, refund, asked, olga, rita, ravi):
    visit(rita, request_path(asked, "edit")).press("Save", amount="40")
    engine.approve(refund, by=ravi)

    page = visit(olga, turn_path(refund))

    story = page["timeline"].text
    sentences = [
        "sam submitted the task.",
        "Approval was requested for “Refund 240.00 on order 1042”.",
        "rita edited “Refund 240.00 on order 1042”.",
        "ravi approved “Refund 40 on order 1042”.",
        "“Refund 40 on order 1042” finished.",
        "The turn completed.",
    ]
    assert sorted(sentences, key=story.index) == sentences
    assert page["output"].text == "Refunded 40 to Kim"


def test_every_event_has_a_sentence():
    assert set(SENTENCES) == set(Event)


def test_a_declined_turn_does_not_pass_for_a_success(engine, refund, asked, sam, rita):
    visit(rita, request_path(asked)).press("Reject this", reason="No")
    engine.work()
    assert visit(sam, turn_path(refund))["status"].text == "Completed Declined"


def test_a_turn_is_shown_only_to_those_it_concerns(refund, sam, rita, olga, sue, ada):
    statuses = [visit(user, turn_path(refund)).status for user in (sam, rita, olga, sue, ada)]
    assert statuses == [200, 200, 200, 404, 404]


def test_the_requester_can_withdraw_and_a_reviewer_cannot(refund, asked, sam, rita):
    assert "cancel" not in visit(rita, turn_path(refund))
    assert post(rita, turn_path(refund, "cancel")).status == 403

    page = visit(sam, turn_path(refund)).press("Cancel this turn", reason="Sent by mistake")

    assert page["state"].text == "The turn was cancelled. Sent by mistake"
    assert "withdrawn" in visit(rita, request_path(asked))["closure"].text


def test_cancelling_too_late_says_so(engine, refund, olga):
    opened = visit(olga, turn_path(refund))
    engine.approve(refund)
    assert "already completed" in opened.press("Cancel this turn").text


def test_retry_first_shows_what_is_reused_and_what_runs_again(engine, outside, failed, olga):
    page = visit(olga, turn_path(failed))
    assert "The price list is locked." in page["state"].text

    preview = page.follow("Retry")
    assert preview.rows == [
        "Count stock Done Reused, and does not run again",
        "Read prices Failed Runs again",
    ]

    outside.set("mended", True)
    preview.press("Retry this turn", reason="Unlocked")
    engine.work(failed)
    assert failed.output_text == "15"
    assert preview.press("Retry this turn").status == 409


def test_a_retry_is_refused_if_the_turn_moved_on_after_its_preview(engine, failed, olga):
    first, second = (visit(olga, turn_path(failed, "retry")) for _ in range(2))
    first.press("Retry this turn")
    engine.work()
    refused = second.press("Retry this turn", reason="Mine")
    assert (refused.status, refused.fields("Retry this turn")["reason"]) == (409, "Mine")
    assert refused.press("Retry this turn")["status"].text == "Ready"


def test_only_an_operator_can_retry(failed, sam):
    assert "retry" not in visit(sam, turn_path(failed))
    assert visit(sam, turn_path(failed, "retry")).status == 403
    assert post(sam, turn_path(failed, "retry")).status == 403


def test_an_unknown_outcome_shows_its_key_and_offers_no_retry(engine, propose, olga):
    @tool
    def pay() -> None:
        raise OSError("The bank hung up.")

    turn = propose(pay).link.turn
    engine.approve(turn)

    page = visit(olga, turn_path(turn))
    assert turn.items.get().idempotency_key in page["state"].text
    assert "a retry could repeat it" in page["state"].text
    assert "retry" not in page


def test_a_large_result_downloads_for_those_who_see_its_turn(engine, sam, sue):
    @tool(mode="safe_readonly")
    def dump() -> str:
        return "x" * 50_000

    @playbook
    def export(run: Run) -> int:
        return len(run.call(dump))

    engine.install(dump, export)
    turn, others = engine.run("export"), engine.submit("export", by=sue)
    [link] = visit(sam, turn_path(turn))["artifacts"].all("a")

    response = client_of(sam).get(link.get("href"))

    assert response.json() == "x" * 50_000
    assert response["Content-Disposition"].startswith("attachment")
    assert visit(sue, link.get("href")).status == 404
    assert visit(sue, turn_path(others, f"artifacts/{Artifact.objects.get().pk}")).status == 404
    assert visit(sam, turn_path(turn, f"artifacts/{uuid.uuid4()}")).status == 404


def test_a_background_refresh_does_not_use_up_a_message(refund, asked, rita):
    client = client_of(rita)
    client.post(request_path(asked, "recheck"))
    client.get("/admin/inbox/", headers={"X-Live-Refresh": "1"})
    assert "read the facts again" in client.get(request_path(asked)).text
