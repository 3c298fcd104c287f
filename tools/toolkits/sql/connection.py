"""One transaction on a database, in terms that SQLite and PostgreSQL share.

Until `commit` is called, nothing has happened. So every failure before it is a ToolError or a
Retryable, and only a commit can end in OutcomeUnknown.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from tools.declaration.errors import ToolError
from tools.toolkits.sql.catalogue import Column, SideEffects, Table, Verb
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.values import Row, Rows, spelt

CONSOLE_TABLES = ("approvals_approvalgrant", "turns_agentturn")
"""By these we know the console's database under any address, and its replicas and backups too."""

OWN_DATABASE = "This is the console's own database, or a copy of it. No tool may use it."
ONE_STATEMENT = "Send one statement in each call."
ONLY_READS = "Only a SELECT can run here, and it cannot change anything."


class OutcomeUnknown(Exception):
    """The commit was sent, and we did not learn whether it took effect."""


class Connection(ABC):
    for_update = ""
    """What makes a SELECT lock its rows."""

    def __init__(self, settings: DatabaseSettings, place: str) -> None:
        self.settings = settings
        self.place = place
        """Which database this is, without credentials."""

    @abstractmethod
    def placeholder(self, number: int) -> str: ...

    @abstractmethod
    def query(self, sql: str, parameters: Sequence[Any]) -> Rows:
        """Run a caller's statement, with parameters as JSON."""

    @abstractmethod
    def select(self, sql: str, parameters: Sequence[Any], most_rows: int) -> Rows:
        """Run a SELECT, and fetch no more of it than the limits allow."""

    @abstractmethod
    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run a statement of our own."""

    @abstractmethod
    def tables(self, name: str | None = None) -> list[Table]:
        """All that can be read, or the one with this name."""

    @abstractmethod
    def side_effects(self, table: Table, verb: Verb) -> SideEffects: ...

    @abstractmethod
    def parameter(self, column: Column, value: Any) -> Any:
        """A JSON value for this column, as the driver takes it."""

    @abstractmethod
    def check_bound(self, column: Column, value: Any) -> None:
        """Refuse a value that this column's values cannot be less or more than."""

    @abstractmethod
    def as_stored(self, table: Table, row: Row) -> Row:
        """The values as their columns would hold them. One that would lose something is refused."""

    @abstractmethod
    def hold(self, key: str) -> None:
        """Wait for any other transaction that holds this key, and hold it until this one ends."""

    @abstractmethod
    def run_deferred(self) -> None:
        """Run now the triggers that would wait for the commit, so that their work can be seen."""

    @abstractmethod
    def commit(self) -> None: ...

    def table(self, name: str) -> Table:
        for table in self.tables(name):
            return table
        raise ToolError(f"There is no table {spelt(name)} that this connection may read.")


class Bindings:
    """The parameters of one statement, in the order in which it names them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.values: list[Any] = []

    def add(self, column: Column, value: Any) -> str:
        """Return the placeholder that stands for the value."""
        self.values.append(self._connection.parameter(column, value))
        return self._connection.placeholder(len(self.values))

    def add_bound(self, column: Column, value: Any) -> str:
        self._connection.check_bound(column, value)
        return self.add(column, value)


def too_slow(settings: DatabaseSettings) -> ToolError:
    seconds = f"{settings.max_seconds:g} seconds (max_seconds)"
    return ToolError(f"It took longer than {seconds}, and was stopped. Ask for less.")


def would_lose(column: Column, given: object, stored: object) -> ToolError:
    return ToolError(
        f"{column.name} is {column.type}, and would hold {spelt(given)} as {spelt(stored)}. "
        "Give a value that fits."
    )
