import re
import sqlite3

from tools.toolkits.sql.catalogue import Column, SideEffects, Table, Verb, quoted

TABLES = r"""
SELECT name, type, sql FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
    AND name = coalesce(?, name)
ORDER BY name
"""
COLUMNS = """
SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?) WHERE hidden != 1
"""
REFERENCES = """
SELECT "from", "table" || coalesce('.' || "to", '') FROM pragma_foreign_key_list(?)
"""
TRIGGERS = """
SELECT name, sql FROM sqlite_master
WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE ORDER BY name
"""
CASCADES = """
SELECT DISTINCT child.name FROM sqlite_master child, pragma_foreign_key_list(child.name) link
WHERE child.type = 'table' AND link."table" = ? COLLATE NOCASE
    AND CASE ? WHEN 'delete' THEN on_delete WHEN 'update' THEN on_update END
        IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
ORDER BY 1
"""


def tables(raw: sqlite3.Connection, name: str | None) -> list[Table]:
    found = []
    for row in raw.execute(TABLES, [name]).fetchall():
        try:
            found.append(_table(raw, *row))
        except sqlite3.OperationalError as error:
            # One view of a dropped table must not hide all the others.
            if name or error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
    return found


def side_effects(raw: sqlite3.Connection, table: Table, verb: Verb) -> SideEffects:
    """A trigger's event is only in its text. In doubt, it is named."""
    event = re.compile(rf"\b{verb}\b[^\w]*(ON|OF)\b|--|/\*", re.I)
    triggers = [name for name, sql in raw.execute(TRIGGERS, [table.name]) if event.search(sql)]
    return SideEffects(triggers, [name for (name,) in raw.execute(CASCADES, [table.name, verb])])


def _table(raw: sqlite3.Connection, name: str, kind: str, definition: str) -> Table:
    described = raw.execute(COLUMNS, [name]).fetchall()
    references = dict(raw.execute(REFERENCES, [name]))
    key = [each[0] for each in sorted(described, key=lambda each: each[4]) if each[4]]
    columns = [
        Column(
            column,
            declared,
            is_nullable=not (not_null or in_key),
            has_default=default is not None or (key == [column] and declared.upper() == "INTEGER"),
            is_generated=bool(hidden),
            references=references.get(column),
        )
        for column, declared, not_null, default, in_key, hidden in described
    ]
    is_plain = kind == "table" and not definition.startswith("CREATE VIRTUAL")
    # ON CONFLICT REPLACE would delete a row that nobody was shown.
    on_conflict = "OR ABORT" if "CONFLICT" in definition.upper() else ""
    verbs = frozenset(Verb if is_plain else ())
    return Table(name, quoted(name), columns, key, verbs, on_conflict)
