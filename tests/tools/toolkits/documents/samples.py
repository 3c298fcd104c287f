"""Documents, made by the libraries that other programs make them with."""

import io
import zipfile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

SCAN = object()


def pdf(*pages, **options):
    """Each page is its text, `SCAN`, or a function that draws it."""
    canvas = Canvas(saved := io.BytesIO(), **options)
    for page in pages:
        if page is SCAN:
            scan(canvas)
        elif callable(page):
            page(canvas)
        else:
            canvas.setFont("Helvetica", 10)
            (lines := canvas.beginText(50, 800)).textLines(page)
            canvas.drawText(lines)
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8), 200)), 0, 0, 595, 842)


def saved(document):
    document.save(content := io.BytesIO())
    return content.getvalue()


def word(markup):
    """A document whose body is this markup."""
    document = docx.Document()
    namespaces = f'{nsdecls("w")} xmlns:mc="urn:compatibility"'
    document.element.body[:0] = list(parse_xml(f"<w:body {namespaces}>{markup}</w:body>"))
    return saved(document)


def repacked(content, changed):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()} | changed
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return packed.getvalue()


def part_of(content, name):
    return zipfile.ZipFile(io.BytesIO(content)).read(name).decode()
