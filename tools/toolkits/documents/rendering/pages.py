"""The whole PDF. The same Markdown, settings and fonts always give the same bytes."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it.tree import SyntaxTreeNode as Node
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, PageTemplate
from reportlab.platypus.doctemplate import LayoutError

from tools.declaration.errors import ToolError
from tools.toolkits.documents.rendering import look
from tools.toolkits.documents.rendering.blocks import Blocks
from tools.toolkits.documents.rendering.fonts import Fonts
from tools.toolkits.documents.rendering.inline import Run, Setter, runs_of
from tools.toolkits.documents.rendering.parsing import parse
from tools.toolkits.documents.settings import DocumentSettings

PAPERS = {"A4": A4, "letter": LETTER}
_one_at_a_time = threading.Lock()  # reportlab's fonts belong to the whole process.


def render(
    markdown: str, title: str, settings: DocumentSettings, home: Path, tick: Callable[[], None]
) -> bytes:
    if not (nodes := parse(markdown).children):
        raise ToolError("The Markdown is empty, so there is nothing to put in the PDF.")
    heading, nodes = _title_and_body(" ".join(title.split()), nodes)
    paper = PAPERS[settings.paper]
    with _one_at_a_time:
        setter = Setter(Fonts(settings.fonts, home))
        blocks = Blocks(setter, paper[0] - 2 * look.MARGIN)
        story = [*(blocks.title(heading) if heading else []), *blocks.body(nodes)]
        pages = _Pages(paper, title.strip() or _words(heading), setter, tick)
        setter.pieces(Run(pages.title))
        setter.require_all_drawn()
        return pages.filled_with(story)


def _title_and_body(title: str, nodes: list[Node]) -> tuple[list[Run], list[Node]]:
    """A first `# Heading` is the title on the page. Otherwise the given one stands there."""
    if nodes[0].type == "heading" and nodes[0].tag == "h1":
        return list(runs_of(nodes[0], Run(is_bold=True))), nodes[1:]
    return [Run(title, is_bold=True)] if title else [], nodes


def _words(runs: list[Run]) -> str:
    return "".join(" " if run.is_break else run.text for run in runs)[:200]


@dataclass
class _Pages:
    paper: tuple[float, float]
    title: str
    setter: Setter
    tick: Callable[[], None]

    def filled_with(self, story: list[Flowable]) -> bytes:
        width, height = self.paper[0] - 2 * look.MARGIN, self.paper[1] - look.TOP - look.BOTTOM
        frame = Frame(look.MARGIN, look.BOTTOM, width, height, 0, 0, 0, 0)
        document = BaseDocTemplate(
            output := io.BytesIO(),
            pagesize=self.paper,
            pageTemplates=[PageTemplate(frames=[frame], onPageEnd=self._end_page)],
            invariant=True,  # No date and no random id, so the digest is always the same.
            initialFontName=self.setter.fonts.usual("regular"),
            title=self.title,
            author="",
            subject="",
            creator="AgentOps Console",
        )
        try:
            document.build(story, canvasmaker=self._canvas)
        except LayoutError:
            raise ToolError("A table's header or row is too tall for a page. Shorten it.") from None
        return output.getvalue()

    def _canvas(self, *arguments: Any, **options: Any) -> Canvas:
        return _FootedCanvas(self._draw_footer, *arguments, **options)

    def _end_page(self, canvas: Canvas, document: BaseDocTemplate) -> None:
        self.tick()

    def _draw_footer(self, canvas: Canvas, page: int, pages: int) -> None:
        left, right, baseline = look.MARGIN, self.paper[0] - look.MARGIN, look.BOTTOM - 32
        canvas.setStrokeColor(look.RULE)
        canvas.setLineWidth(0.5)
        canvas.line(left, baseline + 13, right, baseline + 13)
        canvas.setFillColor(look.MUTED)
        self.setter.draw(canvas, self._short_title(right - left - 70), look.FOOTER, left, baseline)
        number = Run(f"{page} / {pages}")
        self.setter.draw(
            canvas, number, look.FOOTER, right - self.setter.width(number, look.FOOTER), baseline
        )

    def _short_title(self, room: float) -> Run:
        run = Run(self.title)
        while self.setter.width(run, look.FOOTER) > room:
            run = Run(run.text[:-5] + "…")
        return run


class _FootedCanvas(Canvas):
    """Each page refers to its footer, which is drawn once the number of pages is known."""

    def __init__(
        self, draw: Callable[[Canvas, int, int], None], *rest: Any, **options: Any
    ) -> None:
        super().__init__(*rest, **options)
        self._draw_footer, self._pages = draw, 0

    def showPage(self) -> None:
        self._pages += 1
        self.doForm(f"footer{self._pages}")
        super().showPage()

    def save(self) -> None:
        for page in range(1, self._pages + 1):
            self.beginForm(f"footer{page}")
            self._draw_footer(self, page, self._pages)
            self.endForm()
        super().save()
