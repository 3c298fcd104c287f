"""An operator's day in Chromium, against real web and worker processes."""

import csv

import pytest
from playwright.sync_api import expect

from tests.browser.access import barriers

pytestmark = [pytest.mark.browser, pytest.mark.processes]

TOOLKIT = """
from django.conf import settings

from agentops.sdk import Run, ToolError, playbook, tool
from tests.support.outside import Outside


@tool(mode="safe_readonly")
def read_prices() -> int:
    if not Outside(settings.HOME).get("unlocked"):
        raise ToolError("The price list is locked.")
    return 5


@tool(summary="Pay {payee}")
def pay(payee: str) -> None:
    Outside(settings.HOME).add("payments", payee=payee)
    raise OSError("The bank hung up.")


@playbook
def restock(run: Run) -> str:
    run.plan(("Read the prices", read_prices), ("Pay the supplier", pay))
    run.wait_for("counted")
    run.call(read_prices)
    run.call(pay, payee="Acme")
    return "Restocked"
"""


@pytest.fixture
def home(home):
    (home / "toolkits/restock.py").write_text(TOOLKIT)
    return home


def test_an_operator_follows_retries_and_settles_a_turn(stack, log_in, outside):
    turn = stack.sam.submit("restock")
    stack.wait_for_status(stack.sam, turn, "waiting")
    path = f"/admin/turns/{turn}/"
    olga = log_in("olga", path)
    ticks, events = olga.locator("#announced .badge"), olga.locator("#events li[id]")
    expect(ticks).to_have_text(["To do", "To do"])

    olga.get_by_label("Search the timeline").fill("locked")
    olga.get_by_label("Failures only").check()
    olga.locator("#timeline").get_by_role("button", name="Search").click()
    olga.wait_for_url("**/?q=locked&only=failures#timeline")
    expect(olga.locator("#connection")).to_have_text("Live")
    expect(olga.locator("#events")).to_contain_text("No failures")
    olga.locator("#step-2 summary").click()
    olga.get_by_label("Search the timeline").press("End")
    olga.keyboard.type(" and unsent")
    olga.locator("#plan").evaluate("steps => steps.scrollIntoView()")

    stack.sam.post(f"turns/{turn}/signals/counted")

    expect(ticks).to_have_text(["Not done", "Not done"])
    expect(events).to_contain_text(["“Read prices” failed.", "The turn failed."])
    expect(events).to_have_count(2)
    expect(olga.get_by_label("Search the timeline")).to_be_focused()
    expect(olga.get_by_label("Search the timeline")).to_have_value("locked and unsent")
    expect(olga.locator("#step-2").get_by_text("Payload")).to_be_visible()
    expect(olga.locator("#step-2")).to_be_in_viewport()
    assert olga.evaluate("scrollY") > 0
    assert barriers(olga) == []

    olga.get_by_role("link", name="Retry…").click()
    expect(olga.get_by_role("row", name="Read prices")).to_contain_text("Runs again")
    assert barriers(olga) == []
    outside.set("unlocked", True)
    olga.get_by_role("button", name="Retry this turn").click()
    expect(ticks).to_have_text(["Done", "Under way"])
    expect(olga.locator("#deciders")).to_contain_text("1 reviewer")

    stack.rita.approve(stack.rita.pending(turn)[0])
    olga.get_by_role("link", name="Settle it…").click()
    olga.get_by_label("It happened").check()
    olga.get_by_label("How you know").fill("It is on the bank statement.")
    assert barriers(olga) == []
    olga.get_by_role("button", name="Record the outcome").click()
    olga.get_by_role("link", name="Open the turn").click()

    expect(olga.locator("#status")).to_have_text("Completed")
    expect(ticks).to_have_text(["Done", "Done"])
    assert len(outside.entries("payments")) == 1
    with olga.expect_download() as download:
        olga.get_by_role("link", name="Download as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        [card] = csv.DictReader(file)
    assert card["steps_done"].splitlines()[-1] == (
        "4. [Done | Recorded by the operator olga, not by the tool | Approved by rita] Pay Acme"
    )
    assert barriers(olga) == []
