"""The console in Chromium, against real web and worker processes."""

import threading

import pytest
from playwright.sync_api import expect

from agentops.testing import Reply, text
from agentops.testing.stack import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.processes]


@pytest.fixture
def asked(stack, web):
    turn = stack.sam.submit("refund", order_id="1042", amount="240.00")
    stack.wait_for_status(stack.sam, turn, "awaiting_approval")
    return stack.rita.pending(turn)[0]


def is_live(page):
    expect(page.locator("#connection")).to_have_text("Live")


@pytest.mark.slow
def test_staff_submits_a_reviewer_approves_and_an_operator_watches(log_in, outside):
    sam, rita, olga = log_in("sam"), log_in("rita", "/admin/inbox/"), log_in("olga")
    is_live(rita)

    sam.get_by_role("link", name="Start a task: Refund").click()
    sam.get_by_label("Order").fill("1042")
    sam.get_by_label("Amount").fill("240.00")
    sam.get_by_role("button", name="Submit").dblclick()
    expect(sam.locator("#status")).to_have_text("Awaiting approval")

    olga.get_by_role("link", name="Turns", exact=True).click()
    olga.wait_for_url("**/turns/")
    olga.get_by_role("table").get_by_role("link").click()
    is_live(olga)
    step = olga.locator(".step", has_text="Refund 240.00 on order 1042")
    step.locator("summary").click()

    rita.get_by_role("link", name="Refund 240.00 on order 1042").click()
    assert outside.refunds == []
    rita.get_by_role("button", name="Approve: refund 240.00 on order 1042").click()

    expect(rita.locator("#receipt")).to_contain_text("The action ran")
    expect(sam.locator("#output")).to_have_text("Refunded 240.00 to Kim")
    expect(olga.locator("#status")).to_have_text("Completed")
    expect(olga.locator("#timeline")).to_contain_text("rita approved")
    expect(step.get_by_text("Result", exact=True)).to_be_visible()
    expect(step.locator("summary")).to_be_focused()
    assert outside.refunds == [("1042", "240.00")]

    followed = olga.locator("#work").text_content().split()
    olga.reload()
    assert olga.locator("#work").text_content().split() == followed


@pytest.mark.slow
def test_a_models_text_streams_in_as_text(log_in, stack):
    words = "Order <b>9007199254740993</b> is on its way."
    may_begin, may_finish = threading.Event(), threading.Event()
    reply = Reply([text(words)], hold=may_finish)
    stack.model.otherwise = lambda request: may_begin.wait(60) and reply
    turn = stack.sam.submit("support", "Where is my order?")
    sam = log_in("sam", f"/admin/turns/{turn}/")
    is_live(sam)

    may_begin.set()
    expect(sam.locator("#draft")).to_have_text(words)
    may_finish.set()

    expect(sam.locator("#output")).to_have_text(words)
    expect(sam.locator("#draft")).to_have_count(0)


@pytest.mark.slow
def test_a_reviewer_can_work_by_keyboard(log_in, asked):
    rita = log_in("rita", "/admin/inbox/")
    is_live(rita)
    rita.keyboard.press("j")
    rita.keyboard.press("Enter")
    rita.wait_for_url(f"**{asked['url']}")

    rita.get_by_text("Reject…").press("Enter")
    rita.get_by_label("Reason").press_sequentially("just/kidding?")
    rita.keyboard.press("Control+Enter")

    expect(rita.locator("#closure")).to_contain_text("Rejected by rita")
    expect(rita.locator("#closure")).to_contain_text("just/kidding?")


@pytest.mark.slow
def test_an_operator_settles_the_write_of_a_worker_that_was_killed(stack, log_in, asked, outside):
    olga, sam = log_in("olga", "/admin/unknown/"), log_in("sam", f"/admin/turns/{asked['turn']}/")
    stack.faults.arm("write_returned")
    stack.rita.approve(asked)
    expect(sam.locator("#wait")).to_contain_text("Waiting for an operator to say what happened.")
    assert stack.faults.victim("write_returned")

    olga.reload()
    olga.get_by_role("link", name="Refund 240.00 on order 1042").click()
    is_live(olga)
    expect(olga.locator("#attempt-1")).to_contain_text("The worker stopped")
    olga.get_by_label("It happened").check()
    olga.get_by_label("How you know").fill("The refund is in the shop's books.")
    olga.get_by_label("Its result").fill('{"refunded": "240.00"}')
    olga.get_by_role("button", name="Record the outcome").click()

    expect(olga.locator("#verdict")).to_contain_text("It happened.")
    expect(sam.locator("#status")).to_have_text("Completed")
    assert outside.refunds == [("1042", "240.00")]
    olga.get_by_role("link", name="Workers").click()
    expect(olga.locator("#clusters")).to_contain_text("Alive")


@pytest.mark.once
@pytest.mark.slow
def test_an_admin_saves_a_rule_and_two_people_approve_its_stages(stack, asked, log_in, outside):
    stack.run("adduser", "ann", "--role=admin")
    stack.run("adduser", "fay", "--role=reviewer", "--group=finance")
    ann = log_in("ann", "/admin/rules/new/")
    ann.get_by_label("Name", exact=True).fill("Large refunds")
    ann.get_by_label("Tools").fill("refund_order")
    ann.get_by_label("Named").fill("amount")
    ann.get_by_label("Test").select_option(label="is over")
    ann.get_by_role("main").get_by_label("Value").fill("100")
    ann.get_by_role("button", name="Add a stage").click()
    ann.get_by_label("Then, from").select_option("finance")
    ann.get_by_role("button", name="Preview").click()
    expect(ann.locator("#trial")).to_contain_text("then 1 from finance")
    ann.get_by_role("button", name="Propose this rule").click()  # It lets a new group decide.
    ann.wait_for_url(lambda url: "/new/" not in url)
    ada = log_in("ada", "/admin/" + ann.url.partition("/admin/")[2])
    ada.get_by_role("button", name="Confirm").click()

    def asked_again():
        return next((each for each in stack.rita.pending(asked["turn"]) if each["rules"]), None)

    url = wait_until(asked_again, "the request under the new rule")["url"]
    rita, fay = log_in("rita", url), log_in("fay", url)
    is_live(fay)
    rita.get_by_role("button", name="Approve").click()
    expect(rita.locator("#counted")).to_contain_text("still needs 1 reviewer from finance")
    expect(fay.locator("#approvals")).to_contain_text("rita approved")
    assert outside.refunds == []
    fay.get_by_role("button", name="Approve").click()
    expect(rita.locator("#receipt")).to_contain_text("Approved by rita and fay. The action ran")
    assert len(outside.refunds) == 1
