"""Opening a DOCX, and putting its parts in order. Only `program` imports this."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml
from docx.package import Package

from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats.word_body import Body
from tools.toolkits.documents.formats.word_labels import Labels, W

MOST_XML_BYTES = 64 * 1024**2
MOST_UNPACKED_BYTES = 256 * 1024**2
_TOO_LARGE = "It is too large once unpacked. Split it into several documents."


def read(content: bytes) -> Iterator[dict[str, str]]:
    try:
        _check_size(content)
        main = Package.open(io.BytesIO(content)).main_document_part
        body = Body(Labels(_roots(main, "STYLES"), _roots(main, "NUMBERING")))
        text = "\n\n".join(filter(None, _sections(main, body)))
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable(_TOO_LARGE) from None
    except Exception:  # Zip, zlib, lxml and python-docx each have their own.
        raise Unreadable("It is damaged or incomplete. Open it, and save it again.") from None
    if not text and body.has_pictures:
        raise Unreadable("It has pictures and no text. Put it through text recognition (OCR).")
    yield {"text": text}
    yield from ({"note": note} for note in body.notes)


def _check_size(content: bytes) -> None:
    """An archive can lie about its sizes, so they are tested, a piece at a time."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    entries = archive.infolist()
    markup = sum(each.file_size for each in entries if each.filename.lower().endswith(".xml"))
    if markup > MOST_XML_BYTES or sum(each.file_size for each in entries) > MOST_UNPACKED_BYTES:
        raise Unreadable(_TOO_LARGE)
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
