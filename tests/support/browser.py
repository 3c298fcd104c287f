import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.support.missing import skip_for_lack_of

__all__ = ["browser"]


@contextmanager
def chromium():
    """While Playwright's event loop runs, Django refuses to query."""
    programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    program = next(filter(None, programs), None) or skip_for_lack_of("Chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched
