import re
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any, cast

import psycopg
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from tools.base import canonical
from tools.base.errors import Invalid
from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import Column, SideEffects, Table, Verb
from tools.toolkits.sql.connection import (
    ONLY_READS,
    Bindings,
    Connection,
    OutcomeUnknown,
    too_slow,
    would_lose,
)
from tools.toolkits.sql.postgres import catalogue
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.values import Row, Rows, as_bytes, first_rows, is_bytes, plain, spelt

# Any other type stays as the server spells it, which is exact. Python has no date of 'infinity'.
DECODED = {"bool", "int2", "int4", "int8", "float4", "float8", "bytea", "json", "jsonb"}
# A commit that ends so was rolled back: a constraint, a serialization failure, a deadlock.
ROLLED_BACK = ("23", "40001", "40P01")


class PostgresConnection(Connection):
    for_update = "FOR UPDATE"

    def __init__(self, raw: psycopg.Connection[Any], settings: DatabaseSettings, place: str):
        super().__init__(settings, place)
        self._raw = raw
        self._deadline = time.monotonic() + settings.max_seconds
        set_json_loads(_json, raw)
        for known in raw.adapters.types:
            if known.name not in DECODED:
                raw.adapters.register_loader(known.oid, TextLoader)

    def placeholder(self, number: int) -> str:
        return f"${number}"

    def query(self, sql: str, parameters: Sequence[Any]) -> Rows:
        if "\0" in sql:  # libpq would end the statement there.
            raise ToolError("The statement holds a NUL character.")
        try:
            given = [_untyped(each) for each in parameters]
            return self.select(_without_ending(sql), given, self.settings.max_rows)
        except psycopg.errors.SyntaxError as error:
            message = error.diag.message_primary or ""
            if "multiple commands" in message:
                raise
            rules = f"{ONLY_READS} Its placeholders are $1, $2 and so on."
            raise ToolError(f"The database refused: {message}. {rules}") from None

    def select(self, sql: str, parameters: Sequence[Any], most_rows: int) -> Rows:
        # The server declares a cursor only for one whole SELECT. This one is never run.
        with psycopg.RawServerCursor(self._raw, "described") as described:
            described.execute(sql, parameters)
            columns = [column.name for column in described.description or ()]
        if not columns:
            raise ToolError("Select at least one column.")
        most_bytes = self.settings.max_bytes
        bounded = _bounded(sql, len(columns), most_rows + 1, most_bytes)
        stream = cast(Generator[Any, None, None], self._raw.cursor().stream(bounded, parameters))
        with closing(stream):
            rows = (cells if fits else None for fits, *cells in stream)
            return first_rows(columns, rows, most_rows, most_bytes)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        if time.monotonic() > self._deadline:  # The server times each statement, but not their sum.
            raise too_slow(self.settings)
        cursor = self._raw.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []

    def tables(self, name: str | None = None) -> list[Table]:
        return catalogue.tables(self, name)

    def side_effects(self, table: Table, verb: Verb) -> SideEffects:
        return catalogue.side_effects(self, table, verb)

    def parameter(self, column: Column, value: Any) -> Any:
        """As text of no type, which the server reads as it would a literal for this column."""
        if value is not None and column.base_type in ("json", "jsonb"):
            return canonical.spell(value)
        if isinstance(value, list) and column.base_type.endswith("[]"):
            return _texts(value)
        if column.base_type.startswith("time") and re.search(r"\bnow\b", str(value), re.I):
            raise ToolError(f'Give {column.name} a fixed time. "now" would move after approval.')
        if isinstance(value, list | dict) and not is_bytes(value):
            raise ToolError(f"{column.name} is {column.type}, and cannot hold {spelt(value)}.")
        return _texts(value)

    def check_bound(self, column: Column, value: Any) -> None:
        """The server reads it as the column's type, or refuses it."""

    def as_stored(self, table: Table, row: Row) -> Row:
        bindings, casts = Bindings(self), []
        columns = [table.column(name) for name in row]
        for column in columns:
            given = bindings.add(column, row[column.name])
            whole = f"CAST({given} AS {column.base_type})"
            stored = f"CAST({whole} AS {column.type})"
            casts += [stored, f"{stored} <> {whole}" if column.is_sized else "false"]
        [cells] = self.execute(f"SELECT {', '.join(casts)}", bindings.values)
        found = dict(zip(row, map(plain, cells[::2]), strict=True))
        for column, is_cut in zip(columns, cells[1::2], strict=True):
            if is_cut:
                raise would_lose(column, row[column.name], found[column.name])
        return found

    def hold(self, key: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [key])

    def run_deferred(self) -> None:
        self.execute("SET CONSTRAINTS ALL IMMEDIATE")

    def commit(self) -> None:
        try:
            self._raw.execute("COMMIT")
        except psycopg.Error as error:
            if (error.sqlstate or "").startswith(ROLLED_BACK):
                raise
            raise OutcomeUnknown("The database did not confirm the commit.") from None


def _without_ending(sql: str) -> str:
    """A subquery cannot end in a semicolon. One with no closing mark after it is in no literal."""
    statement, semicolon, rest = sql.rpartition(";")
    is_ending = semicolon and re.fullmatch(r"""\s*+(--[^\n'"$*]*+\s*+)?""", rest)
    return statement if is_ending else sql


def _bounded(sql: str, width: int, most_rows: int, most_bytes: int) -> str:
    """The same rows, each led by whether it fits. One that does not stays on the server."""
    names = [f"c{at}" for at in range(width)]
    cells = ", ".join(f"CASE WHEN fits THEN {name} END" for name in names)
    return (
        f"SELECT fits, {cells} FROM (SELECT octet_length(asked::text) <= {most_bytes} AS fits, * "
        f"FROM (\n{sql}\n) AS asked ({', '.join(names)}) LIMIT {most_rows}) AS measured"
    )


def _texts(value: Any) -> Any:
    if isinstance(value, list):
        return [_texts(each) for each in value]
    if is_bytes(value):
        return f"\\x{as_bytes(value).hex()}"
    return value if value is None or isinstance(value, str) else canonical.spell(value)


def _untyped(value: Any) -> Any:
    """A caller's parameter. Numbers and booleans keep their type, and the rest is inferred."""
    return value if isinstance(value, int | float) else _texts(value)


def _json(text: str | bytes) -> Any:
    try:
        return canonical.loads(text)
    except Invalid:  # Such as a key that occurs twice. Its text loses nothing.
        return text if isinstance(text, str) else text.decode()
