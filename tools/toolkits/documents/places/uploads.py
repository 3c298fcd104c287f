"""The files of a session: those that people attached, and those that tools made."""

from collections.abc import Iterator, Sequence

from tools.declaration.files import File, FileUnavailable
from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.places.place import Entry, Names, too_large


class Uploads:
    def __init__(self, oldest_first: Sequence[File]) -> None:
        """A name means its newest file. An older one lies under the start of its digest."""
        self._files: dict[Names, File] = {}
        for file in reversed(oldest_first):
            is_replaced = (file.name,) in self._files
            self._files[(file.sha256[:12], file.name) if is_replaced else (file.name,)] = file

    def entries(self, names: Names) -> Iterator[Entry]:
        if names:
            raise Unreadable("The uploads have no folders. Choose among them with a pattern.")
        return map(Entry, sorted(self._files))

    def read(self, names: Names, most_bytes: int) -> bytes:
        if (file := self._files.get(names)) is None:
            raise Unreadable("This session has no such file. collect_documents lists those it has.")
        if file.size > most_bytes:
            raise too_large(most_bytes)
        try:
            return file.read()
        except FileUnavailable as error:
            raise Unreadable(str(error)) from None
