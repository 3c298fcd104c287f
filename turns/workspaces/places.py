"""Where a workspace's files are: the place that labels belong to, and the site that holds them.

A site is one `var/` folder. Unlike a host name, it stays the same when a container is replaced,
and it is the same for all the machines that mount it.
"""

import fcntl
import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from django.conf import settings

from tools.workspaces.errors import Unreachable
from tools.workspaces.local.own import folder_named
from tools.workspaces.settings import REMOTE, WorkspaceSettings

SITE_FILE = "site-id"


def is_shared(chosen: WorkspaceSettings) -> bool:
    """Whether its files are there before a session, and stay after it."""
    return bool(chosen.folder) or (chosen.kind == REMOTE and not chosen.git.repository)


def place_of(chosen: WorkspaceSettings, handle: str) -> str:
    """The same for every session that reaches these files, however its table spells them."""
    address = str(chosen.url or "").rstrip("/")
    where = [chosen.kind, address, handle]
    if chosen.folder:
        where = [str(folder_named(chosen.folder).resolve())]
    return hashlib.sha256("\n".join(where).encode(errors="surrogateescape")).hexdigest()


def this_site() -> str:
    """Empty if no workspace was ever made here."""
    try:
        return Path(settings.VAR, SITE_FILE).read_text().strip()
    except FileNotFoundError:
        return ""


def mark_site() -> str:
    if not this_site():
        draft = Path(settings.VAR, f"{SITE_FILE}.{(name := uuid.uuid4().hex)}")
        draft.write_text(name)
        with suppress(FileExistsError):  # Another process was first.
            Path(settings.VAR, SITE_FILE).hardlink_to(draft)
        draft.unlink()
    return this_site()


def lock_file(place: str) -> Path:
    return Path(settings.VAR, "locks", place)


@contextmanager
def one_at_a_time(place: str, stop: Event) -> Iterator[None]:
    """Among this site's processes. One that dies lets go."""
    lock_file(place).parent.mkdir(exist_ok=True)
    with lock_file(place).open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if stop.wait(0.01):
                    raise Unreachable("Another edit in this workspace has not ended.") from None
        yield
