"""What axe-core, and a look at the page's width, find wrong with an open page."""

from importlib.resources import files

AXE = (files("axe_playwright_python") / "axe.min.js").read_text()
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
RUN = """async (only) => (await axe.run({runOnly: only, resultTypes: ["violations"]})).violations
    .flatMap((each) => each.nodes.map((node) => `${each.id} at ${node.target}: ${each.help}`))"""
IS_TOO_WIDE = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


def barriers(page, only=STANDARDS):
    """Every WCAG 2.2 A and AA finding, whatever its impact. `only` may name single rules."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    too_wide = ["The page scrolls sideways."] if page.evaluate(IS_TOO_WIDE) else []
    return page.evaluate(RUN, only) + too_wide
