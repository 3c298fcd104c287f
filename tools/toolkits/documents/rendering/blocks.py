"""From the tree of a document to the blocks that fill its pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from markdown_it.tree import SyntaxTreeNode as Node
from reportlab.platypus import CondPageBreak, Flowable, HRFlowable, Paragraph, Spacer, XPreformatted

from tools.declaration.errors import ToolError
from tools.toolkits.documents.rendering import look
from tools.toolkits.documents.rendering.inline import Run, Setter, runs_of
from tools.toolkits.documents.rendering.inset import Inset, Margin
from tools.toolkits.documents.rendering.parsing import TOO_DEEP
from tools.toolkits.documents.rendering.tables import table_of

_BULLETS = "•\u2013"
_BELOW_A_HEADING = 100
"""The room without which a heading goes to the next page."""


class Blocks:
    def __init__(self, setter: Setter, width: float) -> None:
        self._setter, self._width = setter, width
        self._font = setter.fonts.usual("regular")

    def title(self, runs: list[Run]) -> list[Flowable]:
        style = look.style(self._font, look.TITLE, look.ACCENT)
        rule = HRFlowable("100%", 1.5, color=look.ACCENT, spaceBefore=10, spaceAfter=16)
        return [Paragraph(self._setter.markup(runs), style), rule]

    def body(self, nodes: Sequence[Node]) -> list[Flowable]:
        blocks = list(self._each(nodes, Margin()))
        for block, following in pairwise(blocks):
            if isinstance(block, Inset) and isinstance(following, Inset):
                block.next_bars = following.margin.bars
        return blocks

    def _each(self, nodes: Sequence[Node], margin: Margin) -> Iterator[Flowable]:
        if margin.indent > self._width * 0.6:
            raise ToolError(TOO_DEEP)
        if not nodes and margin.markers:
            yield self._inset(Spacer(0, look.BODY * 1.5), margin)
        for node in nodes:
            yield from self._blocks(node, margin)
            margin = margin.continued

    def _blocks(self, node: Node, margin: Margin) -> Iterator[Flowable]:
        match node.type:
            case "heading":
                yield CondPageBreak(_BELOW_A_HEADING + look.HEADINGS[node.tag])
                yield self._heading(node, margin)
            case "bullet_list" | "ordered_list":
                yield from self._list(node, margin)
            case "blockquote":
                bars = (*margin.bars, margin.indent)
                quoted = replace(margin, indent=margin.indent + 14, bars=bars, gap=look.GAP)
                yield from self._each(node.children, quoted)
            case "fence" | "code_block":
                yield self._code(node.content, margin)
            case "table":
                table = table_of(node, self._setter, self._width - margin.indent)
                yield self._inset(table, replace(margin, gap=look.GAP + 6))
            case "hr":
                rule = HRFlowable("100%", 0.5, color=look.RULE, spaceBefore=look.GAP + 6)
                yield self._inset(rule, replace(margin, gap=look.GAP + 6))
            case _:
                style = look.style(self._font, look.BODY, look.MUTED if margin.bars else look.INK)
                markup = self._setter.markup(list(runs_of(node, Run())))
                yield self._inset(Paragraph(markup, style), margin)

    def _heading(self, node: Node, margin: Margin) -> Inset:
        size = look.HEADINGS[node.tag]
        colour = look.ACCENT if node.tag <= "h2" else look.INK if node.tag <= "h4" else look.MUTED
        style = look.style(self._font, size, colour, spaceBefore=size + 4)
        markup = self._setter.markup(list(runs_of(node, Run(is_bold=True))))
        return self._inset(Paragraph(markup, style), replace(margin, gap=6))

    def _list(self, node: Node, margin: Margin) -> Iterator[Flowable]:
        markers = _markers(node)
        widest = self._setter.width(Run(markers[-1]), look.BODY)
        indent = margin.indent + max(look.INDENT, widest + 7)
        is_tight = any(each.hidden for item in node.children for each in item.children)
        inside = replace(margin, indent=indent, gap=look.TIGHT_GAP if is_tight else look.GAP)
        blocks: list[Flowable] = []
        for item, marker in zip(node.children, markers, strict=True):
            marked = replace(inside, markers=(*inside.markers, (indent - 6, marker)))
            blocks += self._each(item.children, marked)
            inside = inside.continued
        blocks[-1].spaceAfter = max(blocks[-1].getSpaceAfter(), margin.gap)
        yield from blocks

    def _code(self, code: str, margin: Margin) -> Inset:
        room = self._width - margin.indent - 2 * look.PADDING
        lines = code.removesuffix("\n").expandtabs(4).split("\n")
        runs = (Run(part, is_code=True) for line in lines for part in self._wrapped(line, room))
        markup = "\n".join(self._setter.markup([run]) for run in runs)
        style = look.style(self._font, look.CODE + 1)  # Code is set a point below its paragraph.
        block = XPreformatted(markup, style)
        return Inset(block, replace(margin, gap=look.GAP + 2), self._setter, is_shaded=True)

    def _wrapped(self, line: str, room: float) -> Iterator[str]:
        start, used = 0, 0.0
        for at, character in enumerate(line):
            width = self._setter.width(Run(character, is_code=True), look.CODE)
            if (used := used + width) > room:
                yield line[start:at]
                start, used = at, width
        yield line[start:] or " "

    def _inset(self, block: Flowable, margin: Margin) -> Inset:
        return Inset(block, margin, self._setter)


def _markers(node: Node) -> list[str]:
    if node.type == "ordered_list":
        first = int(node.attrs.get("start", 1))
        return [f"{first + at}{node.markup}" for at in range(len(node.children))]
    return [_BULLETS[node.level // 2 % len(_BULLETS)]] * len(node.children)
