"""Takes the README's screenshot from a real run of the demo: `make screenshot`."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.agentops.demo.running import RunningDemo

PICTURE = Path(__file__).with_name("decision.png")


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("The screenshot needs chromium on the PATH.")
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningDemo(Path(folder)) as demo,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium)
        window = {"viewport": {"width": 1280, "height": 720}, "device_scale_factor": 1.5}
        sam, rita = browser.new_page(**window), browser.new_page(**window)

        sam.goto(demo.url)
        demo.log_in(sam, "staff")
        sam.get_by_role("link", name="Refund order 1042").click()
        sam.get_by_role("button", name="Submit").click()
        sam.get_by_text("Awaiting approval").first.wait_for()
        sam.goto(f"{demo.url}/admin/demo/orders/1042/")
        sam.get_by_label("Payment method").fill("Gift card ending 7731")
        sam.get_by_role("button", name="Save the order").click()

        rita.goto(demo.url)
        demo.log_in(rita, "reviewer")
        rita.get_by_role("row").filter(has_text="The facts changed").get_by_role("link").click()
        rita.get_by_text("Live", exact=True).wait_for()
        rita.mouse.move(0, 0)
        rita.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
