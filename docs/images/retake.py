"""Takes every screenshot in the docs from a real run of the demo: `make screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.agentops.demo.running import RunningDemo
from tests.support.browser import chromium

WINDOW = {"viewport": {"width": 1280, "height": 860}, "device_scale_factor": 1.25}
REFUNDS = """Refunds agreed on Monday
Order;Amount;Reason
1041;12,00;Late delivery
1043;15,50;One board was scratched
1044;14,00;Late delivery
1045;9,00;One glass was broken
1046;689,00;Returned unopened
"""


def main() -> None:
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningDemo(Path(folder)) as demo,
        chromium() as browser,
    ):
        pages = []
        for role in ("staff", "reviewer", "operator"):
            pages.append(page := browser.new_page(base_url=demo.url, **WINDOW))
            page.goto("/")
            demo.log_in(page, role)
        sam, rita, olga = pages
        a_refund_goes_stale(sam, rita)
        a_batch_is_reviewed_in_bulk(sam, rita)
        the_dashboard_counts_them(olga)


def a_refund_goes_stale(sam: Page, rita: Page) -> None:
    sam.get_by_role("link", name="Refund order 1042").click()
    sam.get_by_role("button", name="Submit").click()
    expect(sam.locator("#status")).to_have_text("Awaiting approval")
    take(sam, "work-card")
    sam.goto("/admin/demo/orders/1042/")
    sam.get_by_label("Payment method").fill("Gift card ending 7731")
    sam.get_by_role("button", name="Save the order").click()

    rita.get_by_role("row").filter(has_text="The facts changed").get_by_role("link").click()
    expect(rita.locator("#connection")).to_have_text("Live")
    take(rita, "decision")
    rita.wait_for_timeout(1000)  # Approve ignores a click that comes sooner.
    rita.get_by_role("button", name="Approve").click()


def a_batch_is_reviewed_in_bulk(sam: Page, rita: Page) -> None:
    sam.goto("/admin/batches/new/refund/")
    saved = {"name": "refunds.csv", "mimeType": "text/csv", "buffer": REFUNDS.encode()}
    sam.get_by_label("CSV or XLSX file").set_input_files(saved)
    sam.get_by_role("button", name="Upload and preview").click()
    expect(sam.get_by_role("button", name="Start the batch")).to_be_enabled()
    take(sam, "batch")
    sam.get_by_role("button", name="Start the batch").click()

    rita.goto("/admin/inbox/")
    expect(rita.locator("#navigation .count")).to_have_text("5")
    rita.locator("a[href*='/bulk/']").click()
    rita.get_by_role("button", name="Tick the").click()
    take(rita, "bulk")
    rita.locator("#approve").click()


def the_dashboard_counts_them(olga: Page) -> None:
    for _ in range(60):
        olga.goto("/admin/dashboard/?range=1h")
        if olga.get_by_text("5 of 5 turns").count():
            return take(olga, "dashboard")
        olga.wait_for_timeout(1000)
    raise SystemExit("The dashboard never counted the five refunds.")


def take(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=Path(__file__).with_name(f"{name}.png"))


if __name__ == "__main__":
    main()
