"""A configured folder.

A path is opened one name at a time, each within the last and never through a link. What is checked
is what was opened, so a name that is swapped for a link at any moment leads nowhere.
"""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.places.off_limits import HIDDEN, OffLimits
from tools.toolkits.documents.places.place import Entry, Names, too_large

DEEPEST = 32
_LINK = "It is a symbolic link, or lies behind one, and links are never followed."
_SPECIAL = "It is a pipe, a socket or a device, not a document."
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY  # A pipe cannot hold us up.


class Folder:
    def __init__(self, root: Path, off_limits: OffLimits) -> None:
        self._root, self._off_limits = root, off_limits

    def read(self, names: Names, most_bytes: int) -> bytes:
        with self._opened(names) as descriptor:
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode):
                raise Unreadable("It is a folder. Give it to collect_documents.")
            if status.st_size > most_bytes:
                raise too_large(most_bytes)
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                content = file.read(status.st_size + 1)
        if len(content) != status.st_size:
            raise Unreadable("It changed while it was read. Try again once it is written.")
        return content

    def entries(self, names: Names) -> Iterator[Entry]:
        """Every file below, in order, and every folder that cannot be entered."""
        if len(names) > DEEPEST:
            raise Unreadable(f"It lies more than {DEEPEST} folders deep.")
        with self._opened(names) as descriptor, os.scandir(descriptor) as listing:
            found = sorted((each.name, _is_folder(each)) for each in listing)
        for name, is_folder in found:
            try:
                yield from self.entries((*names, name)) if is_folder else [Entry((*names, name))]
            except Unreadable as error:
                yield Entry((*names, name), str(error))

    @contextmanager
    def _opened(self, names: Sequence[str]) -> Iterator[int]:
        if any(name.startswith(".") for name in names):
            raise Unreadable(HIDDEN)
        with ExitStack() as stack:
            try:
                path, guard = Path(os.path.realpath(self._root)), self._off_limits.now()
                guard.check_root(path)
                stack.callback(os.close, descriptor := os.open(path, _FLAGS | os.O_DIRECTORY))
                guard.check(path, os.fstat(descriptor))
                for name in names:
                    stack.callback(os.close, descriptor := _open(name, descriptor))
                    _check_kind(status := os.fstat(descriptor))
                    guard.check(path := path / name, status)
                yield descriptor
            except OSError as error:
                raise Unreadable(_cause(error)) from None


def _open(name: str, within: int) -> int:
    # Looked at beforehand too, since merely opening a device can set it going.
    _check_kind(os.stat(name, dir_fd=within, follow_symlinks=False))
    return os.open(name, _FLAGS, dir_fd=within)


def _check_kind(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise Unreadable(_LINK if stat.S_ISLNK(status.st_mode) else _SPECIAL)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """A link to one counts, so that it is reported whatever the pattern."""
    try:
        return entry.is_dir()
    except OSError:
        return False


def _cause(error: OSError) -> str:
    """Without the path on this machine, which the error itself would quote."""
    causes = {
        errno.ENOENT: "It does not exist. collect_documents lists what does.",
        errno.ENOTDIR: "Its path takes a file for a folder.",
        errno.EACCES: "The console's user is not permitted to read it.",
        errno.ELOOP: _LINK,
    }
    return causes.get(error.errno or 0, f"It cannot be opened: {error.strerror}.")
