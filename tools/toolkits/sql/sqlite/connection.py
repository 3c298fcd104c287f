import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from decimal import Decimal
from typing import Any

from tools.base import canonical
from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import Column, SideEffects, Table, Verb, quoted
from tools.toolkits.sql.connection import ONLY_READS, Connection, OutcomeUnknown, would_lose
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.sqlite import catalogue
from tools.toolkits.sql.values import Row, Rows, as_bytes, first_rows, is_bytes, plain, spelt

MOST_COLUMNS = 256  # A row is built whole, so this and the longest value bound its size.
NUMERIC = re.compile(r"\b(\w*(?<!PO)INT(EGER|\d)?|REAL|FLOAT|DOUBLE|DECIMAL|NUMERIC)\b", re.I)


class SqliteConnection(Connection):
    def __init__(self, raw: sqlite3.Connection, settings: DatabaseSettings, place: str) -> None:
        super().__init__(settings, place)
        self._raw = raw
        self._was_denied = False

    def placeholder(self, number: int) -> str:
        return "?"

    def query(self, sql: str, parameters: Sequence[Any]) -> Rows:
        self._raw.set_authorizer(self._authorize)
        self._raw.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, MOST_COLUMNS)
        try:
            return self.select(sql, [*map(_parameter, parameters)], self.settings.max_rows)
        except sqlite3.Error:
            if self._was_denied:
                raise ToolError(ONLY_READS) from None
            raise

    def select(self, sql: str, parameters: Sequence[Any], most_rows: int) -> Rows:
        with closing(self._raw.execute(sql, parameters)) as cursor:
            if cursor.description is None:
                raise ToolError(ONLY_READS)
            columns = [column[0] for column in cursor.description]
            return first_rows(columns, cursor, most_rows, self.settings.max_bytes)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return self._raw.execute(sql, parameters).fetchall()

    def tables(self, name: str | None = None) -> list[Table]:
        return catalogue.tables(self._raw, name)

    def side_effects(self, table: Table, verb: Verb) -> SideEffects:
        return catalogue.side_effects(self._raw, table, verb)

    def parameter(self, column: Column, value: Any) -> Any:
        return _parameter(value)

    def check_bound(self, column: Column, value: Any) -> None:
        """Every number is less than any text, so `< "1,5"` would match all rows."""
        if NUMERIC.search(column.type):
            with closing(sqlite3.connect(":memory:")) as scratch:
                _as_stored(scratch, column, value)

    def as_stored(self, table: Table, row: Row) -> Row:
        with closing(sqlite3.connect(":memory:")) as scratch:
            return {name: _as_stored(scratch, table.column(name), row[name]) for name in row}

    def hold(self, key: str) -> None:
        """A transaction that writes already holds the whole file."""

    def run_deferred(self) -> None:
        """SQLite defers no trigger."""

    def commit(self) -> None:
        self._raw.set_progress_handler(None, 0)
        try:
            self._raw.execute("COMMIT")
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_CONSTRAINT")):
                raise  # The transaction is still open, and closing rolls it back.
            raise OutcomeUnknown(f"The commit failed: {error}.") from None

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        match action:
            case sqlite3.SQLITE_SELECT | sqlite3.SQLITE_READ | sqlite3.SQLITE_RECURSIVE:
                is_allowed = True
            case sqlite3.SQLITE_FUNCTION:
                is_allowed = second not in ("load_extension", "fts3_tokenizer")
            case sqlite3.SQLITE_UPDATE:  # Asked, but not done, when json_each is first used.
                is_allowed = first == "sqlite_master"
            case sqlite3.SQLITE_PRAGMA:  # Full-text search asks for this.
                is_allowed = first == "data_version"
            case _:
                is_allowed = False
        self._was_denied |= not is_allowed
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _parameter(value: Any) -> Any:
    if is_bytes(value):
        return as_bytes(value)
    return canonical.spell(value) if isinstance(value, dict | list) else value


def _as_stored(scratch: sqlite3.Connection, column: Column, value: Any) -> Any:
    """SQLite converts by a column's type. An empty table in memory shows how."""
    given = _parameter(value)
    declared = quoted(column.type) if column.type not in ("", "ANY") else ""
    scratch.execute(f"CREATE TABLE cell (value {declared})")
    scratch.execute("INSERT INTO cell VALUES (?)", [given])
    [(stored,)] = scratch.execute("SELECT value FROM cell")
    scratch.execute("DROP TABLE cell")
    if isinstance(stored, str | bytes) and NUMERIC.search(column.type):
        raise ToolError(f"{column.name} is {column.type}, and {spelt(value)} is not a number.")
    is_numeric = isinstance(stored, int | float) or isinstance(given, float)
    if is_numeric and not isinstance(given, bool) and Decimal(str(given)) != Decimal(str(stored)):
        raise would_lose(column, value, plain(stored))
    return plain(stored)
