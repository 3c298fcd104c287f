"""The text of a PDF, a page at a time. Only `program` imports this."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats.pdf_annotations import Annotations, annotations_of

_DAMAGED = "It is damaged or incomplete. Get a new copy of it."
_BROKEN_WORD = re.compile("[\x02\ufffe]")  # What PDFium makes of a hyphen that ends a line.
_MOST_LISTED = 20
_STAMP = 200
"""A scanner may print this many characters of its own on a page."""


def read(content: bytes) -> Iterator[dict[str, object]]:
    document, unread, has_text = _open(content), [], False
    pages, has_comments = len(document), False
    for number in range(1, pages + 1):
        try:
            text, added = _text_of(document, number - 1)
            if not text or (len(text) < _STAMP and _is_a_picture(document, number - 1)):
                unread.append(number)
        except pypdfium2.PdfiumError:
            raise Unreadable(f"Its page {number} is damaged. Get a new copy of it.") from None
        has_text |= bool(text)
        has_comments |= added.has_comments
        text = "\n".join(filter(None, [text, *added.lines_after(text)]))
        yield {"text": text, "page": number, "pages": pages}
    if not has_text:
        raise Unreadable(
            "It has no text: it is a scan, which needs text recognition (OCR), or it is damaged."
        )
    if unread:
        listed = ", ".join(map(str, unread[:_MOST_LISTED])) + ", …" * (len(unread) > _MOST_LISTED)
        yield {"note": f"These pages are blank, or pictures that were not read: {listed}."}
    if has_comments:
        yield {"note": "It has comments, stamps or markings, which were not read."}
    if document.count_attachments():
        yield {"note": "It has files attached to it, which were not read."}


def _open(content: bytes) -> pypdfium2.PdfDocument:
    # PDFium would mend a file that is cut short, and might give an older version of it.
    if b"%%EOF" not in content.rstrip(b"\0")[-4096:]:
        raise Unreadable(_DAMAGED)
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted. Save a copy without a password.") from None
        raise Unreadable(_DAMAGED) from None
    document.init_forms()
    return document


def _text_of(document: pypdfium2.PdfDocument, index: int) -> tuple[str, Annotations]:
    with closing(document[index]) as page:
        added = annotations_of(page, document.formenv)
        if document.formenv:  # What was typed into a form is no part of its page until then.
            page.flatten()
    with closing(document[index]) as page, closing(page.get_textpage()) as characters:
        text: str = characters.get_text_range()
    return _BROKEN_WORD.sub("-\n", text.replace("\r\n", "\n")).strip(), added


def _is_a_picture(document: pypdfium2.PdfDocument, index: int) -> bool:
    with closing(document[index]) as page:
        pictures = (each.get_bounds() for each in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
        return bool(covered > page.get_width() * page.get_height() / 2)
