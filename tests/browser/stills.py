"""Pages from Django's test client, opened in Chromium with no server behind them."""

import mimetypes
import re
from pathlib import Path

from django.contrib.staticfiles import finders

from tests.browser.access import STANDARDS, barriers
from tests.support.browser import chromium

ORIGIN = "http://127.0.0.1"  # Every request is answered here, so nothing connects to it.
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
# Each look after the first gets only the rules whose verdict it can change.
LOOKS = {
    "light": ("light", WIDE, STANDARDS),
    "dark": ("dark", WIDE, ["color-contrast", "link-in-text-block"]),
    "phone": ("light", NARROW, ["target-size", "scrollable-region-focusable", "link-name"]),
}


class Stills:
    def __init__(self):
        self.names, self.answers = [], {}

    def add(self, name, page):
        """Keep a `pages.Page`, with the pictures in it."""
        self.names.append(name)
        self.answers[f"/{name}"] = page.response
        for source in re.findall(r'<img[^>]* src="(/admin/[^"]+)"', page.html):
            self.answers[source] = page.client.get(source)

    def inspect(self, *, save_in=None):
        """Return each page's barriers. With a folder, also save NAME-LOOK.png there."""
        found = {}
        with chromium() as browser:
            page = browser.new_page()
            page.route("**/*", self.answer)
            for name in self.names:
                page.goto(f"{ORIGIN}/{name}")
                for look, (scheme, size, rules) in LOOKS.items():
                    page.emulate_media(color_scheme=scheme)
                    page.set_viewport_size(size)
                    if save_in:
                        page.screenshot(path=Path(save_in, f"{name}-{look}.png"), full_page=True)
                    if faults := barriers(page, rules):
                        found[f"{name}-{look}"] = faults
        return found

    def answer(self, route):
        path = route.request.url.removeprefix(ORIGIN)
        if (answer := self.answers.get(path)) is not None:
            route.fulfill(body=answer.getvalue(), headers=dict(answer.headers))
        elif path.endswith("/live.js"):  # There is nothing to keep up with.
            route.fulfill(body="", content_type="text/javascript")
        elif file := finders.find(path.removeprefix("/static/").lstrip("/")):
            route.fulfill(path=file, content_type=mimetypes.guess_type(file)[0])
        else:
            route.abort()
