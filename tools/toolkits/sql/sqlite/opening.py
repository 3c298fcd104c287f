"""Opening a file that is not the console's, and saying what its errors mean."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connections

from tools.base.limits import MB
from tools.base.paths import expanded
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.sql.connection import (
    CONSOLE_TABLES,
    ONE_STATEMENT,
    OWN_DATABASE,
    Connection,
    too_slow,
)
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.sqlite.connection import SqliteConnection

LONGEST_VALUE = 2 * MB
PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR", "SQLITE_FULL", "SQLITE_READONLY_R")


def file_of(settings: DatabaseSettings, home: Path) -> Path:
    return (home / expanded(settings.path or "")).resolve()


def is_the_consoles(file: Path) -> bool:
    """Known without opening it: a second name would get a journal of its own, and corrupt it."""
    own = Path(connections.settings["default"]["NAME"])
    try:
        return file.samefile(own)
    except OSError:
        return file == own.resolve()


@contextmanager
def transaction(settings: DatabaseSettings, home: Path, *, writes: bool) -> Iterator[Connection]:
    file = file_of(settings, home)
    if is_the_consoles(file):
        raise ToolError(OWN_DATABASE)
    if not file.is_file():
        raise ToolError(f"There is no database file at {settings.path}.")
    place = file.relative_to(home.resolve()) if file.is_relative_to(home.resolve()) else file
    address = f"{file.as_uri()}?mode={'rw' if writes else 'ro'}"
    patience = settings.max_seconds / 2
    try:
        opened = sqlite3.connect(address, timeout=patience, isolation_level=None, uri=True)
        with closing(opened) as raw:
            _begin(raw, settings, writes=writes)
            yield SqliteConnection(raw, settings, str(place))
    except sqlite3.Error as error:
        raise _explained(error, settings) from None
    except OverflowError:
        raise ToolError("SQLite's integers have 64 bits, and one of these needs more.") from None


def _begin(raw: sqlite3.Connection, settings: DatabaseSettings, *, writes: bool) -> None:
    deadline = time.monotonic() + settings.max_seconds
    raw.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    raw.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, max(settings.max_bytes, LONGEST_VALUE))
    if raw.execute("SELECT 1 FROM sqlite_master WHERE name IN (?, ?)", CONSOLE_TABLES).fetchall():
        raise ToolError(OWN_DATABASE)
    raw.execute("PRAGMA foreign_keys = ON")
    raw.execute("PRAGMA synchronous = FULL")  # What we report as done must be on the disk.
    raw.execute("BEGIN IMMEDIATE" if writes else "BEGIN")


def _explained(error: sqlite3.Error, settings: DatabaseSettings) -> Exception:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(PASSING):
        return Retryable(f"The database cannot be used now: {error}.")
    if code == "SQLITE_INTERRUPT":
        return too_slow(settings)
    if code == "SQLITE_TOOBIG":
        return ToolError("One value is too large to read (max_bytes).")
    if "one statement at a time" in str(error):
        return ToolError(ONE_STATEMENT)
    return ToolError(f"The database refused: {str(error).rstrip('.')}.")
