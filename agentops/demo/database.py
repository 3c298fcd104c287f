"""The shop's own SQLite file. It shares no transaction with the console, just as a real shop."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings

FILE = "shop.sqlite3"
# The file's user_version counts the scripts that it has had, so an older demo gets the rest.
SCRIPTS = ("shop.sql", "helpdesk.sql")


class Refusal(Exception):
    """The shop said no, and changed nothing."""


@contextmanager
def connection(var: Path | None = None) -> Iterator[sqlite3.Connection]:
    path = (var or settings.VAR) / FILE
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.row_factory = sqlite3.Row
        for script in SCRIPTS[database.execute("PRAGMA user_version").fetchone()[0] :]:
            database.executescript(Path(__file__).with_name(script).read_text(encoding="utf-8"))
        yield database


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    with connection() as database, database:
        database.execute("BEGIN IMMEDIATE")  # So that what we read still holds when we write.
        yield database
