"""The tools of `[documents]`. None changes anything outside its session, so none needs approval."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tools.base.errors import DeclarationError, require_modules
from tools.base.paths import expanded
from tools.declaration.context import ToolContext
from tools.declaration.files import File, clean_name
from tools.declaration.tool import AnyTool, tool
from tools.toolkits.documents.deadline import Deadline
from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.library import Library
from tools.toolkits.documents.paging import piece_of
from tools.toolkits.documents.places.folder import Folder
from tools.toolkits.documents.places.off_limits import OffLimits
from tools.toolkits.documents.searching import search
from tools.toolkits.documents.settings import UPLOADS, DocumentSettings

EXCERPT = 300
PathText = Annotated[str, Field(min_length=1, max_length=4096)]
Short = Annotated[str, Field(max_length=200)]


def tools(documents: DocumentSettings, home: Path) -> list[AnyTool]:
    require_modules("docx", "reportlab")  # Imported when needed, so no idle process holds them.
    return [*_reading_tools(documents, home), _rendering_tool(documents, home)]


def _reading_tools(settings: DocumentSettings, home: Path) -> list[AnyTool]:
    folders = _folders(settings, home)
    places = (
        f"The folders are: {', '.join([*folders, UPLOADS])}. {UPLOADS} holds this session's files."
    )
    reads: dict[str, Any] = {
        "mode": "safe_readonly",
        "flows": ["private", "untrusted"],
        "direct": False,
        "timeout": settings.call_seconds + settings.file_seconds + 30,
        "destination": str(sorted(settings.folders.items())),
    }

    @tool(
        description=(
            "List the documents in a folder and its subfolders, each with an excerpt. The pattern "
            f"is like *.pdf. `skipped` names what could not be read: tell the person. {places}"
        ),
        summary="Collect the documents in {folder}",
        target="{folder}",
        **reads,
    )
    def collect_documents(
        ctx: ToolContext, folder: PathText, pattern: Short = "*"
    ) -> dict[str, Any]:
        library = Library(ctx, settings, folders)
        found = [
            each.described() | {"excerpt": each.text.excerpt(EXCERPT)}
            for each in library.documents(folder, pattern)
        ]
        return {"documents": found, "skipped": library.skipped}

    @tool(
        description=(
            "Find a word or an exact phrase, ignoring case and accents, in one folder or in all. "
            "Give a hit's offset to read_document to read on. `skipped` names what could not be "
            f"searched: tell the person. {places}"
        ),
        summary="Search documents for {query}",
        target="{folder}",
        **reads,
    )
    def search_documents(
        ctx: ToolContext, query: Short, folder: str = "", pattern: Short = "*"
    ) -> dict[str, Any]:
        library = Library(ctx, settings, folders)
        return search(query, library.documents(folder, pattern)) | {"skipped": library.skipped}

    @tool(
        description=(
            "Read a text, Markdown, CSV, PDF, DOCX or XLSX file, by a path like FOLDER/name.pdf. "
            "A long one comes in pieces: while next_offset is not null, call again with it as "
            f"offset. A PDF can start at a page instead. Leave length out. {places}"
        ),
        summary="Read {path}",
        target="{path}",
        **reads,
    )
    def read_document(
        ctx: ToolContext,
        path: PathText,
        offset: Annotated[int, Field(ge=0)] = 0,
        page: Annotated[int, Field(ge=1)] | None = None,
        length: Annotated[int, Field(ge=1)] | None = None,
    ) -> dict[str, Any]:
        document = Library(ctx, settings, folders).document(path)
        return piece_of(document, offset, page, length)

    return [collect_documents, search_documents, read_document]


def _rendering_tool(settings: DocumentSettings, home: Path) -> AnyTool:
    @tool(
        mode="safe_readonly",
        summary="Make the PDF {name}",
        direct=False,
        timeout=settings.call_seconds + 30,
    )
    def render_pdf(
        ctx: ToolContext,
        markdown: Annotated[str, Field(max_length=500_000)],
        name: Short = "document.pdf",
        title: Short = "",
    ) -> File:
        """Make a PDF from Markdown, as a file of this session.

        Images and HTML are not drawn. Leave out emoji. To break a line, end it with a backslash.
        """
        from tools.toolkits.documents.rendering.pages import render

        content = render(
            markdown, title, settings, home, Deadline(ctx, settings.call_seconds).check
        )
        name = clean_name(name.strip() or "document")
        return ctx.attach(name if name.lower().endswith(".pdf") else f"{name}.pdf", content)

    return render_pdf


def _folders(settings: DocumentSettings, home: Path) -> dict[str, Folder]:
    """One that is missing does not stop the start, as it may be a share that is down."""
    off_limits, folders = OffLimits(home), {}
    for name, location in settings.folders.items():
        try:
            root = home / expanded(location)
            off_limits.now().check_root(root.resolve())
        except (Unreadable, RuntimeError) as error:
            raise DeclarationError(f"documents.folders.{name}: {error}") from None
        folders[name] = Folder(root, off_limits)
    return folders
