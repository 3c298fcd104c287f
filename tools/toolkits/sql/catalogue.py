"""What a database says about its tables. No name reaches our SQL unless it came from here."""

from dataclasses import dataclass
from enum import StrEnum

from tools.base.errors import suggestion
from tools.declaration.errors import ToolError
from tools.toolkits.sql.values import spelt


class Verb(StrEnum):
    INSERT = "insert"
    UPDATE = "update"
    DELETE = "delete"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    is_nullable: bool
    has_default: bool
    is_generated: bool
    references: str | None = None
    base_type: str = ""
    """On PostgreSQL: the type without its domain, length or precision."""
    is_sized: bool = False

    @property
    def sql(self) -> str:
        return quoted(self.name)


@dataclass(frozen=True)
class Table:
    name: str
    sql: str
    columns: list[Column]
    key: list[str]
    verbs: frozenset[Verb]
    """What the database would let us do to it."""
    on_conflict: str = ""
    """What must follow INSERT or UPDATE, so that a duplicate is an error."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def all_columns(self) -> str:
        return ", ".join(column.sql for column in self.columns)

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise ToolError(f"{self.name} has no column {spelt(name)}.{suggestion(name, self.names)}")


@dataclass(frozen=True)
class SideEffects:
    """What else one kind of write to a table sets off."""

    triggers: list[str]
    cascades: list[str]
    """Tables whose rows a foreign key changes or deletes."""
