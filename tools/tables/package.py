"""The zip archive that a workbook is, read within bounds that a bomb cannot pass."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from xml.parsers import expat

from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.base.limits import MB, limits
from tools.base.spellings.numbers import written

Attributes = dict[str, str]

UNPACKED_TIMES = 4
"""What is read of a workbook may be this many times `limits.upload_bytes`."""
ELEMENT_BYTES = 12
"""Charged for each element beside its bytes, since parsing it costs more than reading it."""
LONGEST_ELEMENT = 4 * MB
"""In bytes, up to the next one's start. It is held whole, and a cell has 32,767 characters."""
DEEPEST, MOST_NAMES = 100, 10_000
"""The parser keeps each element that is open, and each name that it has seen."""
_CHUNK = 2**18
_OTHER_FORMATS = {
    "content.xml": "OpenDocument (.ods)",
    "index/document.iwa": "Numbers",
    "index.zip": "Numbers",
    "xl/workbook.bin": "Excel Binary (.xlsb)",
    "word/document.xml": "Word",
}


def other_format(name: str) -> Invalid:
    message = _("The file's format is %(format)s, which we cannot read. Save it as XLSX or CSV.")
    return Invalid(message % {"format": name}, code="unsupported_format")


@contextmanager
def refusing_damage() -> Iterator[None]:
    unzipping = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
    try:
        yield
    except (*unzipping, expat.ExpatError, LookupError, ValueError, ArithmeticError):
        message = _("The workbook is damaged or incomplete. Open it, and save it again as XLSX.")
        raise Invalid(message, code="damaged_file") from None


class Package:
    def __init__(self, content: bytes) -> None:
        with refusing_damage():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._parts = {each.filename.lower(): each for each in self._archive.infolist()}
        self._allowance = UNPACKED_TIMES * limits().upload_bytes
        for part, name in _OTHER_FORMATS.items():
            if part in self._parts:
                raise other_format(name)
        if "_rels/.rels" not in self._parts:
            raise other_format("ZIP")

    def spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise _too_large()

    def parse(
        self,
        part: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str, str], None] = lambda tag, text: None,
        until: Callable[[], bool] = bool,
    ) -> None:
        """Call back for each element, by its name without a prefix. No tree is built."""
        entry, texts = self._parts[part.lower()], list[str]()
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("The others are unpacked with no bound on memory.")

        depth = since_start = 0

        def started(tag: str, attributes: Attributes) -> None:
            nonlocal depth, since_start
            depth, since_start = depth + 1, 0
            if depth > DEEPEST:
                raise ValueError("No workbook is nested so deeply.")
            self._allowance -= ELEMENT_BYTES
            texts.clear()
            start(tag.rpartition(":")[2], attributes)

        def ended(tag: str) -> None:
            nonlocal depth
            depth -= 1
            end(tag.rpartition(":")[2], "".join(texts))
            texts.clear()

        names: dict[str, str] = {}
        parser = expat.ParserCreate(intern=names)
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = started, texts.append
        parser.EndElementHandler = ended
        parser.StartDoctypeDeclHandler = _refuse_doctype
        with self._archive.open(entry) as stream:
            while not until():
                chunk = stream.read(_CHUNK)
                self.spend(len(chunk))
                since_start += len(chunk)
                parser.Parse(chunk, not chunk)
                if since_start > LONGEST_ELEMENT or len(names) > MOST_NAMES:
                    raise _too_large()
                if not chunk:
                    return

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        found = {}

        def start(tag: str, attributes: Attributes) -> None:
            if tag == "Relationship":
                target = posixpath.normpath(posixpath.join("/", folder, attributes["Target"]))
                found[attributes["Id"]] = (attributes["Type"].rpartition("/")[2], target[1:])

        self.parse(posixpath.join(folder, "_rels", f"{name}.rels"), start)
        return found


def _too_large() -> Invalid:
    message = _(
        "The workbook is too large once unpacked: the limit is %(times)s times "
        "limits.upload_bytes, with %(element)s MB in one element and %(names)s names of elements "
        "and attributes. Copy the rows into a new one."
    )
    most = {"times": UNPACKED_TIMES, "element": LONGEST_ELEMENT // MB, "names": written(MOST_NAMES)}
    return Invalid(message % most, code="too_large")


def _refuse_doctype(*_: object) -> None:
    raise ValueError("No workbook has one, and entities need one.")
