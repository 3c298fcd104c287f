"""A table as wide as the text, whose header repeats on each page."""

import re
from dataclasses import replace
from typing import Any

from markdown_it.tree import SyntaxTreeNode as Node
from reportlab.lib.enums import TA_CENTER, TA_LEFT, TA_RIGHT
from reportlab.platypus import LongTable, Paragraph

from tools.declaration.errors import ToolError
from tools.toolkits.documents.rendering import look
from tools.toolkits.documents.rendering.inline import Run, Setter, runs_of

Cell = list[Run]
_ALIGNMENTS: dict[object, Any] = {"text-align:right": TA_RIGHT, "text-align:center": TA_CENTER}
_NARROWEST = 26
_LONGEST_KEPT_WHOLE = 130
_LEAST_OF_A_SPLIT_ROW = 60


def table_of(node: Node, setter: Setter, room: float) -> LongTable:
    rows = [row.children for section in node.children for row in section.children]
    if (count := len(rows[0])) > (most := int(room // _NARROWEST)):
        raise ToolError(f"A table has {count} columns, and {most} fit on the page. Split it.")
    size, padding = (look.CELL, look.PADDING) if count <= 7 else (look.CELL - 2, 3)
    cells = [[list(runs_of(each, Run(is_bold=each.type == "th"))) for each in row] for row in rows]
    has_header = any(run.text for cell in cells[0] for run in cell) or len(cells) == 1
    cells = cells if has_header else cells[1:]
    needs = [_needs(column, setter, size, padding) for column in zip(*cells, strict=True)]
    font = setter.fonts.usual("regular")
    styles = [
        look.style(font, size, alignment=_ALIGNMENTS.get(each.attrs.get("style"), TA_LEFT))
        for each in rows[0]
    ]
    paragraphs = [
        [Paragraph(setter.markup(cell), style) for cell, style in zip(row, styles, strict=True)]
        for row in cells
    ]
    return LongTable(
        paragraphs,
        colWidths=_widths(needs, room),
        style=_rules(font, padding, has_header),
        repeatRows=int(has_header),
        splitInRow=_LEAST_OF_A_SPLIT_ROW,
        spaceBefore=look.GAP,
    )


def _needs(
    column: tuple[Cell, ...], setter: Setter, size: float, padding: int
) -> tuple[float, float]:
    """Its width with no word broken, and with no line broken."""
    runs = (run for cell in column for run in cell)
    words = {replace(run, text=word) for run in runs for word in re.split(" +", run.text)}
    word = max((setter.width(each, size) for each in words), default=0)
    line = max(sum(setter.width(run, size) for run in cell) for cell in column)
    spare = 2 * padding + 1
    return max(min(word, _LONGEST_KEPT_WHOLE) + spare, _NARROWEST), max(line + spare, _NARROWEST)


def _widths(needs: list[tuple[float, float]], room: float) -> list[float]:
    least, most = ([each[at] for each in needs] for at in (0, 1))
    if sum(most) <= room:
        return [each * room / sum(most) for each in most]
    if sum(least) > room:
        least, most = [0.0] * len(least), least
    # What is left is shared equally, so a column of figures is whole before one of prose grows.
    widths, left = [*least], room - sum(least)
    neediest_last = sorted(range(len(needs)), key=lambda at: most[at] - least[at])
    for served, at in enumerate(neediest_last):
        widths[at] += (given := min(most[at] - least[at], left / (len(needs) - served)))
        left -= given
    return widths


def _rules(font: str, padding: int, has_header: bool) -> list[Any]:
    everywhere, header = ((0, 0), (-1, -1)), ((0, 0), (-1, 0))
    rules = [
        ("FONTNAME", *everywhere, font),
        ("VALIGN", *everywhere, "TOP"),
        ("LEFTPADDING", *everywhere, padding),
        ("RIGHTPADDING", *everywhere, padding),
        ("TOPPADDING", *everywhere, 6),
        ("BOTTOMPADDING", *everywhere, 3),
        ("LINEBELOW", *everywhere, 0.5, look.RULE),
    ]
    if not has_header:
        return [*rules, ("LINEABOVE", *header, 0.5, look.RULE)]
    return [*rules, ("BACKGROUND", *header, look.SHADE), ("LINEBELOW", *header, 0.9, look.ACCENT)]
