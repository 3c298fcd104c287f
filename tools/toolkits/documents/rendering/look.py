"""The colours and measures of a page, in points."""

from typing import Any

from reportlab.lib.styles import ParagraphStyle

INK, MUTED, ACCENT = "#1d2433", "#5a6478", "#1f3a68"
RULE, SHADE = "#d3d8e2", "#f2f4f8"

MARGIN, TOP, BOTTOM = 62, 62, 68
BODY, CELL, CODE, FOOTER, TITLE = 10.0, 9.0, 8.5, 8.0, 23.0
HEADINGS = {"h1": 17.0, "h2": 13.5, "h3": 11.5, "h4": 10.0, "h5": 10.0, "h6": 10.0}
GAP, TIGHT_GAP, INDENT, PADDING = 8, 3, 18, 7


def style(font: str, size: float, colour: str = INK, **others: Any) -> ParagraphStyle:
    leading = size * (1.5 if size <= BODY else 1.28)
    others |= {"fontName": font, "fontSize": size, "leading": leading, "textColor": colour}
    return ParagraphStyle("", allowWidows=0, **others)
