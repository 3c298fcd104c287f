"""Carrying out a write, on condition that it is the one that was approved."""

from typing import Any

from tools.base import canonical
from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import Table, Verb
from tools.toolkits.sql.connection import Bindings, Connection
from tools.toolkits.sql.filters import Filter
from tools.toolkits.sql.planning import Change, Plan, key_of, plan, writable_table
from tools.toolkits.sql.values import Row, plain, spelt

UNDONE = "Nothing was changed."


def write(connection: Connection, change: Change, approved: dict[str, Any]) -> dict[str, Any]:
    """Lock, compare, write, compare again. The caller commits, or an error rolls it all back."""
    table = writable_table(connection, change)
    planned = plan(connection, table, change, lock=True)
    if canonical.dumps(planned) != canonical.dumps(approved):
        raise ToolError(f"The rows are no longer as they were approved. {UNDONE} Ask again.")
    if change.verb == Verb.INSERT:
        touched = [new for row in change.values for new in _insert(connection, table, row)]
    else:
        touched = _update_or_delete(connection, table, change)
    connection.run_deferred()
    _check_same_rows(table, change.verb, planned, touched)
    if change.verb == Verb.DELETE:
        _check_gone(connection, table, planned.before)
    else:
        written = touched if change.verb == Verb.INSERT else planned.after
        for expected, row in zip(planned.after, written, strict=True):
            _check_stored(expected, _reread(connection, table, row) if table.key else [row])
    keys = [key_of(table, row) for row in touched if table.key]
    return {"table": table.name, "count": planned.count, "keys": keys}


def _insert(connection: Connection, table: Table, row: Row) -> list[Row]:
    bindings, columns = Bindings(connection), [table.column(name) for name in row]
    names = ", ".join(column.sql for column in columns)
    values = ", ".join(bindings.add(column, row[column.name]) for column in columns)
    statement = f"INSERT {table.on_conflict} INTO {table.sql} ({names}) VALUES ({values})"
    return _returning(connection, table, statement, bindings)


def _update_or_delete(connection: Connection, table: Table, change: Change) -> list[Row]:
    assert change.where, "Validation refuses an empty filter."
    bindings, statement = Bindings(connection), f"DELETE FROM {table.sql}"
    if change.verb == Verb.UPDATE:
        pairs = [(table.column(name), value) for name, value in change.values[0].items()]
        values = ", ".join(f"{column.sql} = {bindings.add(column, new)}" for column, new in pairs)
        statement = f"UPDATE {table.on_conflict} {table.sql} SET {values}"
    statement += f" WHERE {change.where.sql(table, bindings)}"
    return _returning(connection, table, statement, bindings)


def _returning(connection: Connection, table: Table, sql: str, bindings: Bindings) -> list[Row]:
    return _rows(table, connection.execute(f"{sql} RETURNING {table.all_columns}", bindings.values))


def _reread(connection: Connection, table: Table, row: Row) -> list[Row]:
    """RETURNING does not show what a trigger did afterwards."""
    bindings = Bindings(connection)
    where = Filter({name: {"=": row[name]} for name in table.key}).sql(table, bindings)
    statement = f"SELECT {table.all_columns} FROM {table.sql} WHERE {where}"
    return _rows(table, connection.execute(statement, bindings.values))


def _rows(table: Table, found: list[Any]) -> list[Row]:
    return [dict(zip(table.names, map(plain, cells), strict=True)) for cells in found]


def _check_same_rows(table: Table, verb: Verb, planned: Plan, touched: list[Row]) -> None:
    """Row locks do not keep out a new row that matches the filter."""
    known = [] if verb == Verb.INSERT else planned.after or planned.before
    keys = [key_of(table, row) for row in touched]
    if len(touched) != planned.count or any(key_of(table, row) not in keys for row in known):
        raise ToolError(f"It reached other rows than those that were approved. {UNDONE}")


def _check_gone(connection: Connection, table: Table, rows: list[Row]) -> None:
    if any(_reread(connection, table, row) for row in rows):
        raise ToolError(f"The database kept a row that was to be deleted. {UNDONE}")


def _check_stored(expected: Row, found: list[Row]) -> None:
    if len(found) != 1:
        raise ToolError(f"A written row cannot be found again by its key. {UNDONE}")
    for name, value in expected.items():
        if found[0][name] != value:
            stored = f"The database stored {spelt(found[0][name])} in {name}"
            raise ToolError(f"{stored}, and {spelt(value)} was approved. {UNDONE}")
