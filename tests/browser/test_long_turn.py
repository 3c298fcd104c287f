import pytest
from playwright.sync_api import expect

from tests.agentops.console.pages import turn_path, visit
from tests.agentops.console.stories import long_turn
from tests.browser.stills import ORIGIN, Stills
from tests.support.browser import chromium


@pytest.mark.browser
def test_a_link_to_a_step_that_the_page_left_out_brings_that_step(engine, olga):
    path, stills = turn_path(long_turn(engine, steps=60)), Stills()
    stills.add("turn", visit(olga, path))
    stills.add("turn?step=3", visit(olga, path, {"step": 3}))

    with chromium() as browser:
        page = browser.new_page()
        page.route("**/*", stills.answer)
        page.goto(f"{ORIGIN}/turn#step-3", wait_until="commit")

        expect(page.get_by_text("Read the price of article 3", exact=True)).to_be_in_viewport()
