"""All that one call may read, by paths like `contracts/2026/acme.pdf`."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from tools.base.errors import suggestion
from tools.base.text import is_storable, shorten, visible
from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.toolkits.documents.deadline import Deadline
from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats.reading import format_named, read_text
from tools.toolkits.documents.formats.text import Reading, Text
from tools.toolkits.documents.places.folder import Folder
from tools.toolkits.documents.places.place import Entry, Names, Place
from tools.toolkits.documents.places.uploads import Uploads
from tools.toolkits.documents.settings import UPLOADS, DocumentSettings

_LEAVES = re.compile(r"^([/\\~]|[A-Za-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)")
_LATE = "The call's time ran out before its turn (documents.call_seconds). Choose fewer files."


@dataclass(frozen=True)
class Document:
    path: str
    size: int
    sha256: str
    text: Text

    def described(self) -> dict[str, object]:
        return {
            "path": self.path,
            "format": self.text.format,
            "size": self.size,
            "sha256": self.sha256,
            "pages": self.text.pages,
            "words": self.text.words,
            "characters": len(self.text.whole),
            "notes": self.text.notes,
        }


class Library:
    def __init__(
        self, ctx: ToolContext, settings: DocumentSettings, folders: Mapping[str, Folder]
    ) -> None:
        self._ctx, self._settings, self._folders = ctx, settings, folders
        self._uploads: Uploads | None = None
        self._deadline = Deadline(ctx, settings.call_seconds)
        self.skipped: list[dict[str, str]] = []
        """What `documents` could not read, and why."""

    def document(self, path: str) -> Document:
        try:
            document = self._read(*self._parse(path), self._ctx.progress)
        except Unreadable as error:
            raise _refusal(path, error) from None
        self._ctx.progress(pages := document.text.pages or 1, pages)
        return document

    def documents(self, folder: str, pattern: str = "*") -> Iterator[Document]:
        """One at a time, so that memory holds one. With no folder, those of every place."""
        chosen = self._choose(folder, pattern)
        for done, (place, entry) in enumerate(chosen):
            self._ctx.progress(done, len(chosen))
            self._deadline.stop_if_told()
            try:
                format_named(entry.names[-1])  # So that no film is loaded only to be refused.
                if self._deadline.has_passed:
                    raise Unreadable(_LATE)
                yield self._read(place, entry.names, lambda page, pages: None)
            except Unreadable as error:
                self._skip(place, entry.names, str(error))
        self._ctx.progress(len(chosen), len(chosen))

    def _choose(self, folder: str, pattern: str) -> list[tuple[str, Entry]]:
        chosen = []
        starts = (
            [self._parse(folder.removesuffix("/"))]
            if folder
            else [(each, ()) for each in self._names]
        )
        for place, start in starts:
            try:
                for entry in self._place(place).entries(start):
                    self._deadline.check()
                    if entry.refusal:
                        self._skip(place, entry.names, entry.refusal)
                    elif _matches(entry.names[len(start) :], pattern):
                        chosen.append((place, entry))
                    self._check_count(len(chosen) + len(self.skipped))
            except Unreadable as error:
                if folder:
                    raise _refusal(folder, error) from None
                self._skip(place, start, str(error))
        return chosen

    def _read(self, place: str, names: Names, progress: Callable[[int, int], None]) -> Document:
        if not is_storable(path := "/".join([place, *names])):
            raise Unreadable("Its name is not valid UTF-8. Rename it.")
        content = self._place(place).read(names, self._settings.file_bytes)
        reading = Reading(self._settings, progress, self._deadline.stop_if_told)
        text = read_text(names[-1], content, reading)
        return Document(path, len(content), hashlib.sha256(content).hexdigest(), text)

    def _parse(self, path: str) -> tuple[str, Names]:
        if not is_storable(path):
            raise _refusal(path, "No path has that character.")
        places = ", ".join(self._names)
        if _LEAVES.search(path):
            raise _refusal(path, f"It leaves its folder. Begin with one of {places}, and use no ..")
        place, *names = path.split("/")
        if {"", "."} & {*names}:  # One spelling for each file, or a rule on a path could be dodged.
            raise _refusal(path, "Write it with no empty part and no . part.")
        if place not in self._names:
            hint = suggestion(place, self._names)
            raise _refusal(path, f"A path begins with one of: {places}.{hint}")
        return place, tuple(names)

    @property
    def _names(self) -> list[str]:
        return [*self._folders, UPLOADS]

    def _place(self, name: str) -> Place:
        if name != UPLOADS:
            return self._folders[name]
        self._uploads = self._uploads or Uploads(self._ctx.artifacts.files())
        return self._uploads

    def _skip(self, place: str, names: Names, reason: str) -> None:
        self.skipped.append({"path": "/".join([place, *names]), "reason": reason})

    def _check_count(self, count: int) -> None:
        if count > (most := self._settings.call_files):
            raise ToolError(
                f"That is more than {most:,} files (documents.call_files). "
                "Choose a subfolder, or a narrower pattern."
            )


def _matches(names: Names, pattern: str) -> bool:
    """By the name, or by the path below the folder that was asked for."""
    wanted = _folded(pattern or "*").replace("**/", "*")
    return any(fnmatchcase(_folded(each), wanted) for each in (names[-1], "/".join(names)))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _refusal(path: str, cause: object) -> ToolError:
    return ToolError(f"Cannot read '{visible(shorten(path, 300))}'. {cause}")
