"""What a turn's page says when the turn waits, stops or goes wrong, and what it offers then."""

import itertools

import pytest

from agentops.console.turn.waiting import WAITS, moment
from agentops.sdk import Retryable, Run, playbook, tool
from tests.agentops.console.pages import post, turn_path, visit
from tools.base.limits import Limits
from tools.declaration.registry import loaded_tools
from turns.actions.signal import send_signal
from turns.models import Wait

RAISE = "Raise it and go on"


def test_every_wait_has_a_sentence():
    assert set(WAITS) == set(Wait)


def test_a_sleeping_turn_says_until_when_and_shows_its_recorded_values(engine, trouble, sam):
    def nap(run: Run) -> None:
        run.step("price", lambda: "12.50")
        run.sleep(7 * 86400)

    turn = engine.play(nap)
    page = visit(sam, turn_path(turn))
    assert page["wait"].text.startswith(f"Sleeping until {moment(turn.wake_at)}.")
    assert "Compute price From the agent's own code Done Value 12.50" in page["step-1"].text
    assert f"Until {moment(turn.wake_at)} Waiting" in page["step-2"].text
    assert "stranded" in page
    trouble.cluster()
    assert "stranded" not in visit(sam, turn_path(turn))


def test_a_wait_that_outlasts_the_deadline_does_not_pass_the_deadline_off_as_its_end(engine, sam):
    def nap(run: Run) -> None:
        run.sleep(86400)

    turn = engine.play(nap, limits={"deadline_seconds": 600})
    assert "Sleeping until its deadline" in visit(sam, turn_path(turn))["wait"].text


def test_a_turn_that_queues_for_a_busy_tool_names_it(engine, sam):
    def fetch() -> None: ...

    engine.attempt(fetch, mode="safe_readonly", rate="1/hour")
    turn, _ = engine.again()
    assert "its turn to call the tool step." in visit(sam, turn_path(turn))["wait"].text


def test_each_attempt_is_on_the_timeline_with_its_reason_and_the_next_time(engine, clock, sam):
    clock.advance(hours=24 - clock.now().hour)  # So that the next attempt is on the same day.
    reasons = ["Still busy.", "Busy."]

    def fetch() -> None:
        if reasons:
            raise Retryable(reasons.pop(), retry_after=60)

    turn, item = engine.attempt(fetch, mode="safe_readonly")
    for _ in range(2):
        clock.advance(minutes=5)
        engine.work()

    page = visit(sam, turn_path(turn))

    first = f"Attempt 1 at “Step” failed. The next is due at {item.retry_at:%H:%M:%S}. Busy."
    for place in (page["timeline"], page["step-1"]):
        assert first in place.text
        assert "Still busy." in place.text
    assert "“Step” began (attempt 3)." in page["timeline"].text


def test_a_resend_is_marked_and_its_first_attempt_is_not_called_a_failure(trouble, olga):
    turn, item = trouble.doubt(crash="dead", idempotent=True)
    story = visit(olga, turn_path(turn))["timeline"].text
    assert "The worker died." in story
    assert "Attempt 1 at “Pay Kim” gave no result." in story
    assert "“Pay Kim” was sent again under the same key (attempt 2)." in story
    assert "that attempt returned" in visit(olga, f"/admin/unknown/{item.pk}/")["verdict"].text


def test_a_committed_write_with_a_wrong_result_is_a_warning(engine, sam):
    def pay() -> int:
        return "not a number"

    turn, _ = engine.attempt(pay)
    page = visit(sam, turn_path(turn))
    assert "“Step” is done, with a warning." in page["flag-1"].text
    assert "Done, with a warning" in page["step-1"].text


def test_cancelling_lists_the_effects_before_and_after(engine, sam):
    @tool(mode="safe_readonly")
    def look_up() -> None: ...

    @tool(summary="Pay {payee}")
    def pay(payee: str) -> None: ...

    def payouts(run: Run) -> None:
        run.call(look_up)
        run.call(pay, payee="Kim")
        run.call(pay, payee="Lee")

    engine.install(look_up, pay)
    turn = engine.play(payouts)
    assert "No change has been made." in visit(sam, turn_path(turn))["so-far"].text
    engine.approve(turn)

    before = visit(sam, turn_path(turn))
    after = before.press("Cancel this turn")

    for listed in (before["so-far"], after["effects"]):
        assert [link.text for link in listed.all("a")] == ["Pay Kim"]


def test_an_operator_is_shown_the_fact_that_never_settles(engine, olga):
    ticks = itertools.count()
    loaded_tools["refund_order"].facts(lambda: {"balance": 500, "read_at": next(ticks)})
    turn = engine.run("refund", order_id="1042", amount="40")
    for _ in range(3):
        engine.approve(turn)
    assert "read_at went from 2 to 3" in visit(olga, turn_path(turn)).text


def test_a_cancelled_turn_lists_a_write_in_doubt_as_a_possible_effect(trouble, olga):
    turn, _ = trouble.doubt()
    page = visit(olga, turn_path(turn)).press("Cancel this turn")
    assert "Pay Kim may have happened" in page["effects"].text
    assert "does not run again" in page.follow("Settle it")["resolve"].text


@pytest.mark.parametrize(
    ("payee", "rows"),
    [
        ("Lee", ["Step pay pay", "Cents 5 5", "Payee differs Kim Lee"]),
        (None, ["Step differs pay absent", "Cents differs 5 absent", "Payee differs Kim absent"]),
        ("L" * 900, None),
    ],
)
def test_a_changed_playbook_shows_the_difference(engine, olga, payee, rows):
    @tool
    def pay(payee: str, cents: int) -> None: ...

    def declare(payee):
        def payout(run: Run) -> None:
            if payee:
                run.call(pay, payee=payee, cents=5)

        return payout

    engine.install(pay)
    turn = engine.play(declare("Kim"))
    engine.install(playbook(declare(payee)))
    engine.approve(turn)

    page = visit(olga, turn_path(turn))

    assert page.rows == rows if rows else page.rows[1].startswith("Arguments differs")


def test_an_operator_raises_the_limit_that_a_turn_stopped_at(engine, trouble, sam, olga):
    turn = trouble.step_limit()
    seen = visit(sam, turn_path(turn))
    assert "Steps 2 of 2" in seen["limits"].text
    assert RAISE not in seen.text
    page = visit(olga, turn_path(turn))

    refused = page.press(RAISE, steps="2")
    assert (refused.status, "Give more than 2" in refused.text) == (400, True)
    page = page.press(RAISE)

    assert "olga raised the step limit to 4." in page["timeline"].text
    assert "reached its limit" in seen["wait"].text
    assert "reached its limit" not in page["wait"].text
    engine.work(turn)
    assert turn.status == "completed"


def test_an_operator_moves_a_deadline_that_has_passed(engine, settings, clock, olga):
    settings.LIMITS = Limits(deadline_seconds=3600)
    turn = engine.run("refund", order_id="1", amount="5")
    clock.advance(hours=2)
    engine.work()
    visit(olga, turn_path(turn)).press(RAISE)
    engine.work(turn)
    assert turn.status == "awaiting_approval"


def test_a_wrong_limit_changes_nothing(refund, olga):
    wrong = [{}, {"steps": "9" * 5000}, {"tokens": "-1"}, {"cost": "NaN"}, {"cost": "1e999999"}]
    wrong += [{"deadline": "9999-12-31T23:59-10:00"}, {"deadline": "0001-01-01T00:00+10:00"}]
    form = visit(olga, turn_path(refund)).follow("Raise the limits")
    assert [form.press("Raise the limits", each).status for each in wrong] == [400] * len(wrong)
    assert not refund.events.filter(type="limits_raised").exists()


def test_an_operator_raises_todays_budget_and_the_agents_page_shows_it(
    engine, trouble, model, clock, sam, olga
):
    turn = trouble.spent_budget(model, clock)
    page = visit(olga, turn_path(turn))
    assert (
        f"Tokens {1000 + turn.output_tokens:,} of 10,000,000 Cost $1.00 of $25.00"
        in page["limits"].text
    )
    assert page.press(RAISE, daily_cost="0.5").status == 400

    page.press(RAISE)

    agent = visit(olga, "/admin/agents/support/")
    assert "Budget $1.00 a day Spent today $1.00 of $2.00" in agent["limits"].text
    assert "Owner olga" in agent["details"].text
    assert "Spent today" not in visit(sam, agent.path).text
    engine.work(turn)
    assert turn.output_text == "Done."


def test_an_operator_changes_the_owner_who_then_finds_the_turn(engine, refund, sue, olga):
    engine.run("refund", order_id="7", amount="1")
    form = visit(olga, turn_path(refund)).follow("Change the owner")
    assert form.press("Change the owner", owner="nobody").status == 400

    page = form.press("Change the owner", owner="sue")

    assert "olga made sue the owner." in page["timeline"].text
    assert refund.reference in visit(sue, "/admin/")["owned"].text
    assert [len(visit(user, "/admin/turns/?owner=me").rows) for user in (sue, olga)] == [1, 0]


@pytest.mark.parametrize("action", ["limits", "budget", "reassign"])
def test_only_an_operator_changes_limits_and_owners(refund, sam, sue, action):
    sent = {"steps": "900", "daily_cost": "900", "owner": "sue"}
    for user, status in [(sam, 403), (sue, 404)]:
        assert visit(user, turn_path(refund, action)).status == status
        assert post(user, turn_path(refund, action), sent).status == status


def test_the_awaited_signal_can_be_sent_from_the_page_and_only_once(engine, trouble, sam):
    turn = trouble.signal()
    form = visit(sam, turn_path(turn)).follow("Send the signal").press("Text")
    field = "payload.~value"

    for _ in range(2):
        form.press("Send the signal", {field: "Oslo"})

    assert form.press("Send the signal", {field: "Lund"}).status == 409
    engine.work(turn)
    assert (turn.output_text, turn.signals.count()) == ("Oslo", 1)
    page = visit(sam, turn_path(turn))
    assert "sam sent the signal scanned." in page["timeline"].text
    assert "Payload Oslo" in page["step-1"].text


def test_a_signal_that_came_early_is_listed(refund, sam):
    send_signal(refund.pk, "paid", actor=sam)
    assert "paid from sam" in visit(sam, turn_path(refund))["signals"].text


def test_only_those_who_steer_a_turn_can_signal_it(refund, sam, rita, sue):
    path = turn_path(refund, "signals/paid")
    assert [post(user, path).status for user in (rita, sue, sam)] == [403, 404, 200]
    assert refund.signals.get().payload_text == "null"
    assert visit(sam, turn_path(refund, "signals/%00")).status == 404
