"""The tools of each `[sql.NAME]` table: two that read, and three that write if any table may be."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from tools.base.errors import DeclarationError
from tools.declaration.context import ToolContext
from tools.declaration.modes import Mode
from tools.declaration.tool import AnyTool, tool
from tools.toolkits.sql.catalogue import Verb
from tools.toolkits.sql.connection import OWN_DATABASE
from tools.toolkits.sql.database import Database
from tools.toolkits.sql.filters import Filter
from tools.toolkits.sql.planning import Change
from tools.toolkits.sql.previews import preview
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.sqlite.opening import file_of, is_the_consoles

Result = dict[str, Any]
Values = Annotated[
    dict[str, Any],
    Field(
        min_length=1,
        description='Values by column, never SQL. Give a decimal as a string, like "12.50", '
        'a date in ISO 8601, and bytes as {"hex": "00ff"}.',
    ),
]
NewRows = Annotated[list[Values], Field(min_length=1)]
Where = Annotated[
    dict[str, Any],
    AfterValidator(Filter),
    Field(
        description='Which rows, like {"id": 7} or {"status": {"in": ["new", "open"]}, '
        '"total": {">=": 10}}. Every part must hold. Operators: = != < <= > >= in.'
    ),
]


def tools(databases: dict[str, DatabaseSettings], home: Path) -> list[AnyTool]:
    made = []
    for name, settings in databases.items():
        if settings.path and is_the_consoles(file_of(settings, home)):
            raise DeclarationError(f"sql.{name}: {OWN_DATABASE}")
        database = Database(name, settings, home)
        made += _reads(database) + (_writes(database) if settings.writable else [])
    return made


def _reads(database: Database) -> list[AnyTool]:
    name, settings = database.name, database.settings
    dialect = "SQLite, with ? for" if settings.path else "PostgreSQL, with $1, $2 and so on for"

    @tool(
        **_options(database, "tables", f"List the tables and columns of the database {name}."),
        mode=Mode.SAFE_READONLY,
        summary=f"List the tables of {name}",
    )
    def tables() -> Result:
        return database.describe()

    purpose = (
        f"Run one SELECT on the database {name}. Write it for {dialect} parameters. It returns up "
        f"to {settings.max_rows} rows, and `truncated` says whether there were more."
    )

    @tool(
        **_options(database, "query", purpose),
        mode=Mode.SAFE_READONLY,
        summary=f"Query {name}: {{sql}}",
    )
    def query(sql: str, parameters: list[Any] = []) -> Result:  # noqa: B006  (Pydantic copies it.)
        return database.query(sql, parameters)

    return [tables, query]


def _writes(database: Database) -> list[AnyTool]:
    name, settings = database.name, database.settings
    place = f"{{table}} in {name}"

    def options(verb: Verb) -> dict[str, Any]:
        purpose = (
            f"{verb.capitalize()} up to {settings.max_affected_rows} rows in the database {name}. "
            f"The table is one of: {', '.join(settings.writable)}."
        )
        is_marked = settings.marker_table is not None
        return _options(database, verb, purpose) | {"target": place, "idempotent": is_marked}

    @tool(**options(Verb.INSERT), summary=f"Insert into {place}")
    def insert(ctx: ToolContext, table: str, rows: NewRows) -> Result:
        return database.write(ctx, Change(Verb.INSERT, table, values=rows))

    @insert.facts
    def rows_to_insert(table: str, rows: NewRows) -> Result:
        return database.facts(Change(Verb.INSERT, table, values=rows))

    @tool(**options(Verb.UPDATE), summary=f"Update {place} where {{where}}")
    def update(ctx: ToolContext, table: str, where: Where, set: Values) -> Result:
        return database.write(ctx, Change(Verb.UPDATE, table, Filter(where), [set]))

    @update.facts
    def rows_to_update(table: str, where: Where, set: Values) -> Result:
        return database.facts(Change(Verb.UPDATE, table, Filter(where), [set]))

    @tool(**options(Verb.DELETE), summary=f"Delete from {place} where {{where}}", irreversible=True)
    def delete(ctx: ToolContext, table: str, where: Where) -> Result:
        return database.write(ctx, Change(Verb.DELETE, table, Filter(where)))

    @delete.facts
    def rows_to_delete(table: str, where: Where) -> Result:
        return database.facts(Change(Verb.DELETE, table, Filter(where)))

    writes: list[AnyTool] = [insert, update, delete]
    for each in writes:
        each.preview(preview)
        if settings.marker_table:
            each.reconcile(database.reconcile)
    return writes


def _options(database: Database, action: str, purpose: str) -> dict[str, Any]:
    settings = database.settings
    # A URL is read for each call, and can change with no restart. So where it leads is a fact.
    source = settings.path or settings.url_env or settings.url_file
    markers = f", marked in {settings.marker_table}" if settings.marker_table else ""
    return {
        "name": f"{database.name}__{action}",
        "description": f"{purpose} {settings.description}".strip(),
        "destination": f"{source}{markers}",
        "flows": settings.flows,
        "direct": False,
        # A statement may begin just before the limit, and connecting and committing take time.
        "timeout": 2 * settings.max_seconds + 15,
    }
