"""A block inside lists and quotations, which can still break across pages."""

from dataclasses import dataclass, replace

from reportlab.platypus import Flowable

from tools.toolkits.documents.rendering import look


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
    def __init__(self, inner: Flowable, margin: Margin, font: str, is_shaded: bool = False) -> None:
        super().__init__()
        self.inner, self.margin, self.font, self.is_shaded = inner, margin, font, is_shaded
        self.padding = look.PADDING if is_shaded else 0
        self.spaceBefore, self.spaceAfter = inner.getSpaceBefore(), margin.gap
        self.next_bars: tuple[float, ...] = ()
        """Those that run on through the gap below."""

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        inner_height = self.inner.wrapOn(self.canv, *self._within(width, height))[1]
        self.width, self.height = width, inner_height + 2 * self.padding
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Flowable]:
        parts = self.inner.splitOn(self.canv, *self._within(width, height))
        margins = [self.margin, *[self.margin.continued] * len(parts)]
        insets = [
            Inset(*each, self.font, self.is_shaded) for each in zip(parts, margins, strict=False)
        ]
        if insets:
            insets[-1].next_bars, insets[-1].spaceAfter = self.next_bars, self.spaceAfter
        return [*insets]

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
        canvas.setFont(self.font, look.BODY)
        for right, text in self.margin.markers:
            canvas.drawRightString(right, self.height - self.padding - look.BODY, text)
        self.inner.drawOn(canvas, indent + self.padding, self.padding - self._lift)

    @property
    def _lift(self) -> float:
        """A line's spare leading is all below it, which a shaded box would show."""
        return 2 if self.is_shaded else 0

    def _within(self, width: float, height: float) -> tuple[float, float]:
        return width - self.margin.indent - 2 * self.padding, height - 2 * self.padding
