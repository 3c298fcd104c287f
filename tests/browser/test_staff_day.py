"""A member of staff's day in Chromium, against real web and worker processes."""

import threading

import pytest
from playwright.sync_api import expect

from agentops.testing import Reply, call, text
from tests.browser.access import barriers

pytestmark = [pytest.mark.browser, pytest.mark.processes]

HOSTILE = "<img src=x onerror=alert(1)>"
WORDS = f"It is **damaged**. {HOSTILE} ![p](https://evil.example/p)\n\n| a |\n|--:|\n| 1 |"


def refund(amount):
    return call("refund_order", {"order_id": "1042", "amount": amount})


def test_staff_ask_read_the_reply_and_replace_an_approval(log_in, stack, outside, tmp_path):
    may_begin, may_finish = threading.Event(), threading.Event()
    streamed = Reply([text(WORDS), refund("240.00")], hold=may_finish)
    stack.model.otherwise = lambda request: may_begin.wait(120) and streamed
    sam = log_in("sam")

    sam.get_by_role("link", name="Start a task: Support").press("Enter")
    photo = {"name": "teapot.txt", "mimeType": "text/plain", "buffer": b"In pieces"}
    with (video := tmp_path / "video.mp4").open("wb") as file:
        file.truncate(30 * 2**20)
    sam.wait_for_url("**/new/support/")
    sam.get_by_label("Attachments").set_input_files(video)
    expect(sam.get_by_text("Not attached")).to_be_visible()
    sam.get_by_label("Attachments").set_input_files(photo)
    sam.get_by_role("button", name="Submit").press("Enter")
    expect(sam.get_by_role("alert")).to_be_focused()
    expect(sam.get_by_label("teapot.txt")).to_be_checked()
    assert barriers(sam) == []
    sam.keyboard.press("Tab")
    sam.keyboard.press("Enter")
    expect(sam.get_by_label("Message")).to_be_focused()
    sam.keyboard.type("Refund order 1042")
    sam.keyboard.press("Control+Enter")
    expect(sam.get_by_text("Submitted. Your reference is")).to_be_visible()

    sam.get_by_role("link", name="Conversation", exact=True).press("Enter")
    sam.wait_for_url("**/conversations/**")
    expect(sam.locator("#connection")).to_have_text("Live")
    expect(sam.get_by_role("link", name="teapot.txt")).to_be_visible()
    message, draft = sam.get_by_label("Message"), sam.locator(".writing")
    message.press_sequentially("Make it 200")
    may_begin.set()
    expect(draft.get_by_role("cell")).to_have_text("1")
    expect(draft.locator("strong")).to_have_text("damaged")
    expect(draft).to_contain_text(HOSTILE)
    expect(sam.locator("#transcript img")).to_have_count(0)
    expect(sam.locator("#news")).to_have_text("")
    written = draft.locator(".markdown").inner_html()

    may_finish.set()
    expect(sam.locator(".call")).to_contain_text("Awaiting approval")
    expect(draft).to_have_count(0)
    assert sam.locator(".markdown").inner_html() == written
    expect(message).to_have_value("Make it 200")
    expect(message).to_be_focused()
    assert barriers(sam) == []

    stack.model.script(refund("200.00"), "I refunded 200.00.")
    sam.keyboard.press("Control+Enter")
    expect(sam.locator("#choice")).to_be_focused()
    sam.keyboard.press("Tab")
    expect(sam.get_by_role("button", name="Replace it")).to_be_focused()
    sam.keyboard.press("Enter")
    first, second = sam.get_by_role("article").nth(0), sam.get_by_role("article").nth(1)
    expect(second.locator(".call")).to_contain_text("Awaiting approval")
    expect(first.locator(".record")).to_contain_text("Nothing was changed.")
    [asked] = stack.rita.pending(second.get_attribute("id").removeprefix("turn-"))
    stack.rita.approve(asked)
    expect(sam.locator("#news")).to_contain_text("is complete. Outcome: Done.")
    expect(second.locator(".record")).to_contain_text("Refund 200.00 on order 1042")
    assert outside.refunds == [("1042", "200.00")]

    followed = sam.locator("#transcript").text_content().split()
    sam.reload()
    assert sam.locator("#transcript").text_content().split() == followed

    sam.get_by_label("Main").get_by_role("link", name="My requests").press("Enter")
    expect(sam.locator(".requests .badge")).to_have_text(["Completed", "Cancelled"])
    assert barriers(sam) == []
