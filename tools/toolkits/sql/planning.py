"""What a write would do, found by SELECT alone. A trial that is rolled back can still act."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.base.errors import suggestion
from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import SideEffects, Table, Verb
from tools.toolkits.sql.connection import Bindings, Connection
from tools.toolkits.sql.filters import Filter
from tools.toolkits.sql.values import Row, spelt


@dataclass(frozen=True)
class Change:
    verb: Verb
    table: str
    where: Filter | None = None
    values: Sequence[Row] = ()
    """The rows to insert, or the one set of values for every updated row."""


@dataclass(frozen=True)
class Plan:
    """The facts of a write."""

    database: str
    table: str
    key: list[str]
    count: int
    before: list[Row]
    after: list[Row]
    """Of each row, the columns that are written, and its key if that is known."""
    triggers: list[str]
    cascades: list[str]
    computed: list[str]
    """Columns that the database fills in."""


def writable_table(connection: Connection, change: Change) -> Table:
    if change.table not in (writable := connection.settings.writable):
        hint = suggestion(change.table, writable)
        raise ToolError(f"{spelt(change.table)} is not among the writable tables.{hint}")
    table = connection.table(change.table)
    if change.verb not in table.verbs:
        raise ToolError(
            f"The database allows no {change.verb} on {table.name}. "
            "It is not a plain table, or the role lacks a grant."
        )
    if change.verb != Verb.INSERT and not table.key:
        raise ToolError(f"{table.name} has no primary key, so its rows cannot be told apart.")
    for name in table.key:
        table.column(name)  # The role may lack the grant to read it.
    return table


def plan(connection: Connection, table: Table, change: Change, *, lock: bool = False) -> Plan:
    if len(change.values) > (most := connection.settings.max_affected_rows):
        raise ToolError(f"One call may write {most} rows (max_affected_rows).")
    effects = connection.side_effects(table, change.verb)
    for row in change.values:
        _check_columns(table, change.verb, row, effects)
    after = [connection.as_stored(table, row) for row in change.values]
    before = _matching(connection, table, change.where, lock=lock) if change.where else []
    if change.verb == Verb.UPDATE:
        after = [key_of(table, row) | after[0] for row in before]
    return Plan(
        database=connection.place,
        table=table.name,
        key=table.key,
        count=len(before or after),
        before=before,
        after=after,
        triggers=effects.triggers,
        cascades=effects.cascades,
        computed=_computed(table, change),
    )


def key_of(table: Table, row: Row) -> Row:
    return {name: row[name] for name in table.key}


def _check_columns(table: Table, verb: Verb, row: Row, effects: SideEffects) -> None:
    for name in row:
        if table.column(name).is_generated:
            raise ToolError(f"The database computes {name}. Leave it out.")
    for column in table.columns:
        may_be_filled = effects.triggers or column.has_default or column.is_generated
        is_left_out = verb == Verb.INSERT and column.name not in row and not may_be_filled
        is_null = column.name in row and row[column.name] is None
        if not column.is_nullable and (is_left_out or is_null):
            raise ToolError(f"{table.name} needs a value for {column.name}.")


def _matching(connection: Connection, table: Table, where: Filter, *, lock: bool) -> list[Row]:
    bindings, settings = Bindings(connection), connection.settings
    order = ", ".join(table.column(name).sql for name in table.key)
    found = connection.select(
        f"SELECT {table.all_columns} FROM {table.sql} WHERE {where.sql(table, bindings)} "
        f"ORDER BY {order} {connection.for_update if lock else ''}",
        bindings.values,
        settings.max_affected_rows,
    )
    if found.truncated:
        limit = f"{settings.max_bytes:,} bytes of rows (max_bytes)"
        if len(found.rows) == settings.max_affected_rows:
            limit = f"{settings.max_affected_rows} rows (max_affected_rows)"
        raise ToolError(f"The filter matches more than {limit}. Narrow it.")
    if not found.rows:
        raise ToolError(f"No row of {table.name} matches the filter.")
    return [dict(zip(table.names, cells, strict=True)) for cells in found.rows]


def _computed(table: Table, change: Change) -> list[str]:
    def is_computed(name: str) -> bool:
        column = table.column(name)
        if change.verb == Verb.UPDATE:
            return column.is_generated and name not in table.key
        is_left_out = any(name not in row for row in change.values)
        return is_left_out and (column.has_default or column.is_generated)

    return [*filter(is_computed, table.names)]
