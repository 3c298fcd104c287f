"""The marker table: a write's key commits with it, so the key says whether it happened."""

import json
from typing import Any

from tools.base import canonical
from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import Table, Verb
from tools.toolkits.sql.connection import Connection

COLUMNS = "idempotency_key text PRIMARY KEY, result text NOT NULL"


class Markers:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.table = _checked(connection, name)

    def find(self, key: str) -> dict[str, Any] | None:
        """It waits for a write under this key that is still in flight, and keeps later ones out."""
        self._connection.hold(key)
        where = f"idempotency_key = {self._connection.placeholder(1)}"
        found = self._connection.execute(
            f"SELECT result FROM {self.table.sql} WHERE {where}", [key]
        )
        return dict(json.loads(found[0][0])) if found else None

    def add(self, key: str, result: dict[str, Any]) -> None:
        values = ", ".join(map(self._connection.placeholder, (1, 2)))
        self._connection.execute(
            f"INSERT INTO {self.table.sql} (idempotency_key, result) VALUES ({values})",
            [key, canonical.dumps(result)],
        )


def _checked(connection: Connection, name: str) -> Table:
    for table in connection.tables(name):
        types = {column.name: column.type.lower() for column in table.columns}
        has_columns = table.key == ["idempotency_key"] and types.get("result") == "text"
        if has_columns and Verb.INSERT in table.verbs:
            return table
    raise ToolError(
        f"The marker table cannot be used. It needs CREATE TABLE {name} ({COLUMNS}), "
        "and the grants SELECT and INSERT."
    )
