import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.missing import skip_for_lack_of

__all__ = ["browser"]


@pytest.fixture
def browser():
    """One for each test: while Playwright's event loop runs, Django refuses to query."""
    programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    program = next(filter(None, programs), None) or skip_for_lack_of("Chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
