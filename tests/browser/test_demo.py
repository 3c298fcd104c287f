import re

import pytest
from playwright.sync_api import expect

from tests.agentops.demo.running import RunningDemo

pytestmark = [pytest.mark.browser, pytest.mark.processes, pytest.mark.once]

PATIENCE_MS = 30_000


@pytest.mark.slow
def test_the_home_page_leads_to_a_refund_a_stale_request_and_a_triage(browser, tmp_path):
    with RunningDemo(tmp_path) as demo:
        follow_the_checklist(browser.new_page(), demo)
        triage_a_ticket(browser.new_page(), browser.new_page(), demo)
    assert "Traceback" not in demo.printed


def follow_the_checklist(page, demo):
    """By clicks alone, with nothing but what the demo printed."""
    complaints = []  # A blocked style or script, and a missing file, each land here.
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))

    def sees(words):
        expect(page.get_by_role("main")).to_contain_text(words, timeout=PATIENCE_MS)

    def click(name):
        page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()

    def go_home(done):
        click("Home")
        sees(f"{done} of 5 done")

    def become(username, role):
        click(f"Log in as {username}")
        demo.log_in(page, role)

    page.goto(demo.url)
    demo.log_in(page, "staff")
    sees("0 of 5 done")
    sees("Set ANTHROPIC_API_KEY")
    click("Refund order 1042")
    click("Submit")
    sees("Awaiting approval")
    click("Shop")
    sees("No money has moved")
    go_home(done=1)

    become("rita", "reviewer")
    click("Refund 240.00 on order 1042")
    sees("Visa ending 4242")
    expect(page.locator("#preview")).to_contain_text("Left to refund")
    click(re.compile("^Approve"))
    go_home(done=2)

    become("olga", "operator")
    page.get_by_role("table").get_by_role("link").click()
    sees("Refunded 240.00 to Visa ending 4242")
    go_home(done=3)

    become("sam", "staff")
    click("Submit")
    sees("Awaiting approval")
    go_home(done=4)

    click("Change the order")
    page.get_by_label("Payment method").fill("Gift card 7731")
    click("Save the order")
    sees("Changed order 1043")
    expect(page.get_by_text(re.compile(r"^R-\d+$"))).to_have_count(1)
    go_home(done=5)

    click("See what changed")
    sees("The facts changed")
    change = page.locator("#changes").get_by_role("row", name="Payment method")
    expect(change.get_by_role("cell")).to_have_text(["Visa ending 1881", "Gift card 7731"])
    assert complaints == []


def triage_a_ticket(staff, reviewer, demo):
    for page, role in ((staff, "staff"), (reviewer, "reviewer")):
        page.goto(demo.url)
        demo.log_in(page, role)
    staff.get_by_role("link", name="triage a support ticket").click()
    staff.get_by_role("link", name="Triage ticket 501").click()
    staff.get_by_role("button", name="Submit").click()

    for action in ("Add a high-priority CRM note to ticket 501", "Send the reply to ticket 501"):
        reviewer.get_by_role("link", name="Inbox").first.click()
        reviewer.get_by_role("link", name=action).click()
        reviewer.get_by_role("button", name=re.compile("^Approve")).click()
    reply = "sent the reply to mei@example.com"
    expect(staff.get_by_role("main")).to_contain_text(reply, timeout=PATIENCE_MS)

    staff.get_by_role("link", name="Shop").click()
    staff.get_by_role("link", name="Helpdesk").click()
    expect(staff.get_by_role("region", name="CRM notes")).to_contain_text("A delivery question")
    expect(staff.get_by_role("region", name="Messages sent")).to_contain_text("Dear Mei Tanaka")
