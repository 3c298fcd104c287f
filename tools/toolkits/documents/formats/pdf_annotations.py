"""What people put on a PDF's page afterwards, and is no part of the page's own text."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_NO_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_WIDGET)


@dataclass
class Annotations:
    is_form: bool
    boxes: list[str] = field(default_factory=list)
    """A tick is mostly a drawing, so each box is told with its name."""
    typed: list[str] = field(default_factory=list)
    """Text boxes, with which people fill in a form that has no fields."""
    has_comments: bool = False

    def lines_after(self, text: str) -> list[str]:
        """Flattening a form may have made a text box a part of the page already."""
        flat = " ".join(text.split()) if self.is_form else ""
        typed = (f"[Typed on the page] {each}" for each in self.typed if each not in flat)
        return [*self.boxes, *typed]


def annotations_of(page: pypdfium2.PdfPage, form: Any) -> Annotations:
    found = Annotations(is_form=bool(form))
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        if not (annotation := pdfium.FPDFPage_GetAnnot(page, index)):
            continue
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium.FPDF_ANNOT_FREETEXT:
            typed = _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            found.typed += [typed] if typed else []
        elif kind not in _NO_COMMENTS:
            found.has_comments = True
        elif form and pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in _BOXES:
            found.boxes.append(_box(form, annotation))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _box(form: Any, annotation: Any) -> str:
    name = _string(partial(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, annotation))
    name = name or _string(partial(pdfium.FPDFAnnot_GetFormFieldName, form, annotation))
    if pdfium.FPDFAnnot_GetFormFieldType(form, annotation) == pdfium.FPDF_FORMFIELD_RADIOBUTTON:
        name += ": " + _string(partial(pdfium.FPDFAnnot_GetFormFieldExportValue, form, annotation))
    return f"[Box] {'☒' if pdfium.FPDFAnnot_IsChecked(form, annotation) else '☐'} {name}"


def _string(ask: Callable[[Any, int], int]) -> str:
    """PDFium tells the size first, and then fills a buffer of that size."""
    buffer = ctypes.create_string_buffer(size := ask(None, 0))
    ask(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
