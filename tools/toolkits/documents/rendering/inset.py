"""A block inside lists and quotations, which can still break across pages."""

from dataclasses import dataclass, replace

from reportlab.platypus import Flowable, PageBreak

from tools.toolkits.documents.rendering import look
from tools.toolkits.documents.rendering.inline import Run, Setter


@dataclass(frozen=True)
class Margin:
    """What stands to the left of a block. Each position is from the edge of the text."""

    indent: float = 0
    bars: tuple[float, ...] = ()
    markers: tuple[tuple[float, str], ...] = ()
    """Where each bullet or number ends, and its text."""
    gap: float = look.GAP

    @property
    def continued(self) -> "Margin":
        return replace(self, markers=())


class Inset(Flowable):
    def __init__(
        self, inner: Flowable, margin: Margin, setter: Setter, is_shaded: bool = False
    ) -> None:
        super().__init__()
        self.inner, self.margin, self.setter, self.is_shaded = inner, margin, setter, is_shaded
        self.padding = look.PADDING if is_shaded else 0
        self.spaceBefore, self.spaceAfter = inner.getSpaceBefore(), margin.gap
        self.next_bars: tuple[float, ...] = ()
        """Those that run on through the gap below."""

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        inner_height = self.inner.wrapOn(self.canv, *self._within(width, height))[1]
        self.width, self.height = width, inner_height + 2 * self.padding
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Flowable]:
        if not (parts := self.inner.splitOn(self.canv, *self._within(width, height))):
            return []
        first = Inset(parts[0], self.margin, self.setter, self.is_shaded)
        rest = [
            Inset(each, self.margin.continued, self.setter, self.is_shaded) for each in parts[1:]
        ]
        last = [first, *rest][-1]
        last.next_bars, last.spaceAfter = self.next_bars, self.spaceAfter
        # Or a table would start again, header and all, in what is left of this page.
        return [first, PageBreak(), *rest] if rest else [first]

    def draw(self) -> None:
        canvas, indent = self.canv, self.margin.indent
        if self.is_shaded:
            canvas.setFillColor(look.SHADE)
            canvas.roundRect(indent, 0, self.width - indent, self.height, 3, stroke=0, fill=1)
        canvas.setFillColor(look.RULE)
        for left in self.margin.bars:
            below = self.spaceAfter if left in self.next_bars else 0
            canvas.rect(left, -below - 1, 2.5, self.height + below + 1, stroke=0, fill=1)
        canvas.setFillColor(look.MUTED)
        baseline = self.height - self.padding - look.BODY
        for right, text in self.margin.markers:
            left = right - self.setter.width(Run(text), look.BODY)
            self.setter.draw(canvas, Run(text), look.BODY, left, baseline)
        self.inner.drawOn(canvas, indent + self.padding, self.padding - self._lift)

    @property
    def _lift(self) -> float:
        """A line's spare leading is all below it, which a shaded box would show."""
        return 2 if self.is_shaded else 0

    def _within(self, width: float, height: float) -> tuple[float, float]:
        return width - self.margin.indent - 2 * self.padding, height - 2 * self.padding
