"""Which rows a write is for: {"status": "open", "total": {">=": 10}}. Every part must hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from tools.base.text import visible
from tools.toolkits.sql.catalogue import Table
from tools.toolkits.sql.connection import Bindings
from tools.toolkits.sql.values import is_bytes, spelt

OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "in")
MOST_LISTED = 1000


class Filter(dict[str, Any]):
    """Raises ValueError for one that is malformed, or empty and so true of every row."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__(given)
        if not self:
            raise ValueError('Say which rows, like {"id": 7}. An empty filter is refused.')
        for name, condition in self.items():
            if condition == {}:
                raise ValueError(f"Give {spelt(name)} a value or a comparison.")
            if isinstance(condition, list):
                raise ValueError(f'For several values of {spelt(name)}, write {{"in": [...]}}.')
        for _, operator, value in self._comparisons():
            _check(operator, value)

    def __str__(self) -> str:
        parts = (f"{name} {sign} {spelt(value)}" for name, sign, value in self._comparisons())
        return visible(" and ".join(parts))

    def sql(self, table: Table, bindings: Bindings) -> str:
        parts = []
        for name, operator, value in self._comparisons():
            column = table.column(name)
            if value is None:
                parts.append(f"{column.sql} IS {'NULL' if operator == '=' else 'NOT NULL'}")
            elif operator == "in":
                listed = ", ".join(bindings.add(column, each) for each in value)
                parts.append(f"{column.sql} IN ({listed})")
            else:
                add = bindings.add if operator in ("=", "!=") else bindings.add_bound
                parts.append(f"{column.sql} {operator} {add(column, value)}")
        return " AND ".join(parts)

    def _comparisons(self) -> Iterator[tuple[str, str, Any]]:
        for name, condition in self.items():
            is_value = not isinstance(condition, dict) or is_bytes(condition)
            for operator, value in ({"=": condition} if is_value else condition).items():
                yield name, operator, value


def _check(operator: str, value: Any) -> None:
    if operator not in OPERATORS:
        raise ValueError(f"{spelt(operator)} is not one of: {', '.join(OPERATORS)}.")
    if operator == "in":
        if not isinstance(value, list) or not 0 < len(value) <= MOST_LISTED or None in value:
            raise ValueError(f'"in" takes a list of 1 to {MOST_LISTED} values, and no null.')
    elif value is None and operator not in ("=", "!="):
        raise ValueError("Compare null only with = or !=.")
