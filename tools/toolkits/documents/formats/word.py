"""Opening a DOCX, and putting its parts in order. Only `program` imports this."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml
from docx.package import Package

from tools.toolkits.documents.errors import Unreadable, out_of_memory
from tools.toolkits.documents.formats.word_body import Body
from tools.toolkits.documents.formats.word_labels import Labels, W

MOST_MARKUP_MB, MOST_UNPACKED_MB = 64, 256
_DAMAGED = "It is damaged or incomplete. Open it, and save it again."
_NO_MEMORY = 2  # libxml2's code.
_BEYOND_THE_PARSER = re.compile("XML_PARSE_HUGE|huge text node")
"""Older versions of libxml2 have no code for their limits, but only these words."""


def read(content: bytes) -> Iterator[dict[str, str]]:
    try:
        _check_size(content)
        main = Package.open(io.BytesIO(content)).main_document_part
        body = Body(Labels(_roots(main, "STYLES"), _roots(main, "NUMBERING")))
        text = "\n\n".join(filter(None, _sections(main, body)))
    except (Unreadable, MemoryError):
        raise
    except SyntaxError as error:
        raise _not_parsed(error) from None
    except Exception:  # Zip, zlib and python-docx each have their own.
        raise Unreadable(_DAMAGED) from None
    if not text and body.has_pictures:
        raise Unreadable("It has pictures and no text. Put it through text recognition (OCR).")
    yield {"text": text}
    yield from ({"note": note} for note in body.notes)


def _not_parsed(error: SyntaxError) -> Unreadable:
    """lxml reports its limits, and a lack of memory, as faults of syntax."""
    if _BEYOND_THE_PARSER.search(str(error)):
        return Unreadable(
            "Its markup has more than 10 MB in one piece, or is nested more than 256 deep. "
            "Split it into several documents."
        )
    return out_of_memory() if getattr(error, "code", 0) == _NO_MEMORY else Unreadable(_DAMAGED)


def _check_size(content: bytes) -> None:
    """An archive can lie about its sizes, so they are tested, a piece at a time."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    entries = archive.infolist()
    markup = sum(each.file_size for each in entries if each.filename.lower().endswith(".xml"))
    unpacked = sum(each.file_size for each in entries)
    if markup > MOST_MARKUP_MB * 2**20 or unpacked > MOST_UNPACKED_MB * 2**20:
        raise Unreadable(
            f"It is too large once unpacked: the limit is {MOST_UNPACKED_MB} MB, with "
            f"{MOST_MARKUP_MB} MB of markup. Split it into several documents."
        )
    if archive.testzip():
        raise ValueError("A part is not what the archive says.")


def _sections(main: Any, body: Body) -> Iterator[str]:
    document = _root(main)
    if document.tag != f"{W}document":
        raise Unreadable("It is in the Strict Open XML format. Save it as a Word Document.")
    yield from _margins(main, "HEADER", body)
    yield body.text(document)
    for kind in ("footnote", "endnote", "comment"):
        for root in _roots(main, f"{kind.upper()}S"):
            for note in root.iterchildren(f"{W}{kind}"):
                if (kind, note.get(f"{W}id")) in body.cited or kind == "comment":
                    by = f" by {author}" if (author := note.get(f"{W}author")) else ""
                    yield f"[{kind.title()} {note.get(f'{W}id')}{by}] {body.text(note)}"
    yield from _margins(main, "FOOTER", body)


def _margins(main: Any, kind: str, body: Body) -> list[str]:
    texts = dict.fromkeys(body.text(root) for root in _roots(main, kind))
    return [f"[{kind.title()}] {text}" for text in texts if text]


def _roots(main: Any, kind: str) -> list[Any]:
    wanted = getattr(RELATIONSHIP_TYPE, kind)
    related = (each for each in main.rels.values() if not each.is_external)
    return [_root(each.target_part) for each in related if each.reltype == wanted]


def _root(part: Any) -> Any:
    root = part.element if hasattr(part, "element") else parse_xml(part.blob)
    if root.getroottree().docinfo.doctype:
        raise ValueError("No document has one, and entities need one.")
    return root
