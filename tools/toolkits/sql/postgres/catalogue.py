from collections import defaultdict

from tools.toolkits.sql.catalogue import Column, SideEffects, Table, Verb
from tools.toolkits.sql.connection import Connection

# A table on the search path goes by its own name, and any other by SCHEMA.NAME. Only a role that
# may update rows can lock them, so a delete needs that grant too.
TABLES = """
SELECT c.oid::int8, short, format('%I.%I', nspname, relname),
    ARRAY(
        SELECT attname::text
        FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS part (number, at), pg_attribute
        WHERE conrelid = c.oid AND contype = 'p' AND attrelid = c.oid AND attnum = number
        ORDER BY at
    ),
    ARRAY(
        SELECT verb FROM (VALUES
            ('insert', has_any_column_privilege(c.oid, 'INSERT')),
            ('update', has_any_column_privilege(c.oid, 'UPDATE')),
            ('delete', has_any_column_privilege(c.oid, 'UPDATE')
                AND has_table_privilege(c.oid, 'DELETE'))
        ) AS grants (verb, is_granted)
        WHERE is_granted AND relkind IN ('r', 'p')
    )
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
    concat(CASE WHEN NOT pg_table_is_visible(c.oid) THEN nspname || '.' END, relname) AS short
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND coalesce($1::text IN (short, nspname || '.' || relname), NOT relispartition)
ORDER BY short, c.oid
"""
COLUMNS = """
SELECT attrelid::int8, attname, format_type(atttypid, atttypmod), NOT attnotnull,
    atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
    attgenerated <> '' OR attidentity = 'a',
    (
        SELECT min(confrelid::regclass::text || '.' || parent.attname)
        FROM pg_constraint JOIN pg_attribute parent ON parent.attrelid = confrelid
        WHERE conrelid = a.attrelid AND parent.attnum = confkey[array_position(conkey, a.attnum)]
    ),
    format_type(coalesce(nullif(typbasetype, 0), atttypid), -1), atttypmod <> -1 OR typtypmod <> -1
FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = ANY($1::oid[]) AND attnum > 0 AND NOT attisdropped
    AND has_column_privilege(attrelid, attnum, 'SELECT')
ORDER BY attnum
"""
# A write to a table also reaches its partitions, and the tables that inherit from it.
FAMILY = """
WITH RECURSIVE family (member) AS (
    SELECT $1::regclass::oid UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = member
)
"""
TRIGGERS = """
SELECT tgname FROM pg_trigger
WHERE tgrelid IN (TABLE family)
    AND NOT tgisinternal AND tgenabled <> 'D'
    AND tgtype & CASE $2 WHEN 'insert' THEN 4 WHEN 'delete' THEN 8 ELSE 16 END <> 0
UNION SELECT rulename FROM pg_rewrite
WHERE ev_class = $1::regclass
    AND ev_type::text = CASE $2 WHEN 'insert' THEN '3' WHEN 'delete' THEN '4' ELSE '2' END
ORDER BY 1
"""
CASCADES = """
SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
WHERE confrelid IN (TABLE family)
    AND CASE $2 WHEN 'delete' THEN confdeltype WHEN 'update' THEN confupdtype END IN ('c', 'n', 'd')
ORDER BY 1
"""


def tables(connection: Connection, name: str | None) -> list[Table]:
    found = connection.execute(TABLES, [name])
    columns = defaultdict(list)
    for oid, *described in connection.execute(COLUMNS, [[str(each[0]) for each in found]]):
        columns[oid].append(Column(*described))
    return [
        Table(short, sql, columns[oid], key, frozenset(map(Verb, verbs)))
        for oid, short, sql, key, verbs in found
    ]


def side_effects(connection: Connection, table: Table, verb: Verb) -> SideEffects:
    def names(sql: str) -> list[str]:
        return [name for (name,) in connection.execute(FAMILY + sql, [table.sql, verb.value])]

    return SideEffects(names(TRIGGERS), names(CASCADES))
