"""A member of staff runs a spreadsheet of refunds, against real web and worker processes."""

import csv

import pytest
from playwright.sync_api import expect

from agentops.testing.stack import wait_until
from tests.browser.access import barriers

pytestmark = [pytest.mark.browser, pytest.mark.processes]

NEW = "/admin/batches/new/refund/"
SAVED = "Refunds for März\r\n\r\nRef;AMOUNT\r\n007;1,234\r\nmissing;5\r\n9;none\r\n".encode(
    "cp1252"
)


def upload(page):
    saved = {"name": "refunds.csv", "mimeType": "text/csv", "buffer": SAVED}
    page.get_by_label("CSV or XLSX file").set_input_files(saved)
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_role("button", name="Start the batch")).to_be_disabled()
    page.get_by_label("Column for Order").select_option("A")
    page.get_by_label("1234: decimals follow a point").check()
    page.get_by_role("button", name="Update the preview").click()
    expect(page.locator("#row-4")).to_contain_text("1234")


def test_staff_run_a_file_and_are_warned_when_they_upload_it_again(log_in, stack, outside):
    sam = log_in("sam", NEW, polls=True)
    upload(sam)
    expect(sam.locator("#row-6")).to_contain_text("Enter a number")
    sam.get_by_label("Start only the good rows").check()
    sam.get_by_role("button", name="Start the batch").click()

    expect(sam.locator("#row-4")).to_contain_text("Awaiting approval")
    [request] = wait_until(lambda: stack.rita.get("approvals?status=pending")["results"])
    stack.rita.approve(request)
    expect(sam.locator("#status")).to_have_text("Finished")
    assert outside.refunds == [("007", "1234")]
    assert barriers(sam) == []

    with sam.expect_download() as download:
        sam.get_by_role("link", name="Download results").click()
    results = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [each["result_status"] for each in results] == ["done", "failed", "invalid"]

    sam.goto(NEW)
    upload(sam)
    expect(sam.locator("#repeat")).to_contain_text("This file has been started before")
    expect(sam.locator("#row-4")).to_contain_text("Already ran")
    assert barriers(sam) == []
