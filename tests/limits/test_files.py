"""Spreadsheets and documents at the default limits, and far beyond them."""

import io
import zipfile

import pytest

from tests.limits.capping import capped, on_linux
from tests.tools.test_tables import with_rows
from tests.tools.toolkits.documents.conftest import desk  # noqa: F401
from tests.tools.toolkits.documents.samples import repacked, word
from tools.base.limits import MB
from tools.tables.reading import read_sheets

pytestmark = [on_linux, pytest.mark.once]

UNPACKED, DAMAGED, WIDE = "too large once unpacked", "damaged or incomplete", "200 columns"


def size_of(content):
    [sheet] = read_sheets(content)
    sheet.require_whole()
    return len(sheet.rows), len(sheet.rows[-1].cells), len(str(sheet.rows[-1].cells[-1]))


def named(cases, slow=()):
    return [
        pytest.param(*case, id=name, marks=[pytest.mark.slow] * (name in slow))
        for name, case in cases.items()
    ]


def empty_parts(count):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in range(count):
            archive.writestr(f"{number:x}", "")
    return packed.getvalue()


def text_cell(text):
    return f'<c t="str"><v>{text}</v></c>'


MARKUP = {
    "depth": (lambda: "<a>" * 7_000_000, DAMAGED),
    "text in depth": (lambda: "<a>" * 90 + "x" * 20 * MB + "</a>" * 90, UNPACKED),
    "names": (lambda: "".join(f"<a{n}/>" for n in range(100_000)), UNPACKED),
    "attributes": (lambda: "<a" + "".join(f' a{n}=""' for n in range(7 * MB)) + "/>", UNPACKED),
    "one attribute": (lambda: f'<mergeCell ref="{"11 " * 10 * MB}"/>', UNPACKED),
    "spaces": (lambda: f"<a/>{' ' * MB}" * 300, UNPACKED),
    "longest cell": (lambda: f"<row>{text_cell('_x20AC_' * 32_767)}</row>", "(1, 1, 32767)"),
    "most rows": (lambda: f"<row>{text_cell('abc') * 10}</row>" * 10_000, "(10000, 10, 3)"),
    "most columns": (lambda: f"<row>{text_cell('abc') * 200}</row>", "(1, 200, 3)"),
    "rows": (lambda: f"<row>{text_cell('abc')}</row>" * 10**6, "limits.batch_rows"),
}
FILES = {
    "cells": (lambda: b"ab," * 8 * MB, WIDE),
    "cells of two lines": (lambda: b'"a\nb",' * 4 * MB, WIDE),
    "blank lines first": (lambda: b"\n" * 500_000 + b"a", "(1, 1, 1)"),
    "only blank lines": (lambda: b"\n" * 25 * MB, "limits.batch_rows"),
    "rows": (lambda: b"a\n" * 12 * MB, "limits.batch_rows"),
    "one cell": (lambda: b"a" * 25 * MB, "a cell of more than 131072 characters"),
    "padded to Excel's width": (lambda: (b"a,b" + b"," * 16_382 + b"\n") * 100, "(100, 200, 0)"),
    "full": (lambda: (b"abcdefghi," * 199 + b"j\n") * 10_000, "(10000, 200, 1)"),
    "parts": (lambda: empty_parts(280_000), "format is ZIP"),
}
SLOW = ("attributes", "spaces", "most rows", "rows", "cells of two lines", "only blank lines")


@pytest.mark.parametrize(("markup", "outcome"), named(MARKUP, SLOW))
def test_a_workbook_is_read_or_refused(markup, outcome):
    assert outcome in capped(size_of, with_rows(markup()))


@pytest.mark.parametrize(("content", "outcome"), named(FILES, (*SLOW, "one cell", "full", "parts")))
def test_another_upload_is_read_or_refused(content, outcome):
    assert outcome in capped(size_of, content())


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def with_body(markup):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{namespace}"><w:body>{markup}</w:body></w:document>'
    return repacked(word(""), {"word/document.xml": document})


DOCUMENTS = {
    "most text": ("a.txt", lambda: b"a" * 5_000_000, "5000000"),
    "text": ("a.txt", lambda: b"a" * 50 * MB, "documents.file_characters"),
    "bytes": ("a.txt", lambda: b"a" * 200 * MB, "documents.file_bytes"),
    "most words": ("a.docx", lambda: with_body(paragraph("a" * 998) * 4_900), "4899998"),
    "words": ("a.docx", lambda: with_body(paragraph("a" * 998) * 50_000), "file_characters"),
    "markup": ("a.docx", lambda: with_body(" " * 300 * MB), UNPACKED),
    "elements": ("a.docx", lambda: with_body("<w:p/>" * 10 * MB), "1 GB of memory"),
    "depth": ("a.docx", lambda: with_body("<w:sdt>" * MB + "</w:sdt>" * MB), "256 deep"),
    "pictures": ("a.docx", lambda: repacked(word(""), {"word/a.png": bytes(300 * MB)}), UNPACKED),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "content", "outcome"), named(DOCUMENTS))
def test_a_document_is_read_or_refused(name, content, outcome, desk):  # noqa: F811
    """The process that reads a DOCX sets its own cap."""
    path = desk.put(name, content())
    assert outcome in capped(lambda: desk.read(path)["characters"])
