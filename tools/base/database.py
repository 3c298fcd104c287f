"""All that differs between SQLite and PostgreSQL: wake-ups, connections, triggers, search.

Row locks need nothing here. SQLite ignores `select_for_update`, and its IMMEDIATE transactions
admit one writer at a time.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Exists, Index, Model, Q
from django.db.models.lookups import In
from psycopg import errors

from tools.base.prepared import ask

logger = logging.getLogger(__name__)

T = TypeVar("T")

# What a restart, a lost connection or a busy SQLite file raises. Trying again may work.
UNAVAILABLE = (OperationalError, InterfaceError)


# psycopg files these two under internal errors, though each is only a connection that the server
# has ended. Naming its code makes it raise our class, which Django then takes for operational.
class _IdleTooLong(errors.IdleInTransactionSessionTimeout, errors.OperationalError, code="25P03"):
    pass


class _OpenTooLong(errors.TransactionTimeout, errors.OperationalError, code="25P04"):
    pass


# Returns the payloads heard within the timeout. None means that anything may have changed.
Wait = Callable[[float], set[str] | None]


class ExistsForRow(Exists):
    """Asked anew for each row. PostgreSQL would else answer it for the whole table at once, even
    when a page needs only its first 50 rows."""

    template = "EXISTS(%(subquery)s OFFSET 0)"


class AmongFew(In):
    """For a short subquery in an OR. PostgreSQL serves a plain IN there by reading every row."""

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, own = self.process_lhs(compiler, connection)
        subquery, its = self.process_rhs(compiler, connection)
        return f"{column} = ANY(ARRAY{subquery})", (*own, *its)


def where_set(field: str, *, name: str) -> Index:
    """For a column that is mostly null. Those rows then cost the index nothing."""
    return Index(fields=[field], condition=Q(**{f"{field}__isnull": False}), name=name)


def is_postgresql() -> bool:
    return connection.vendor == "postgresql"


def notify(channel: str, payload: str = "") -> None:
    """Wake the channel's listeners when the current transaction commits."""
    if is_postgresql():
        ask("SELECT pg_notify(%(channel)s, %(payload)s)", {"channel": channel, "payload": payload})


@contextmanager
def listening(channel: str, *, poll_seconds: float = 0.05) -> Iterator[Wait]:
    """Listen on this thread's connection. Read the state after entering, and only then wait."""
    if not is_postgresql():
        yield _Poller(poll_seconds).wait
        return
    _execute(f"LISTEN {connection.ops.quote_name(channel)}")
    try:
        yield _wait_for_notifications
    finally:
        with suppress(*UNAVAILABLE):
            _execute("UNLISTEN *")


def _wait_for_notifications(seconds: float) -> set[str]:
    with connection.wrap_database_errors:
        heard = connection.connection.notifies(timeout=seconds, stop_after=1)
        return {notification.payload for notification in heard}


class _Poller:
    """SQLite cannot notify, but it counts other connections' commits at almost no cost."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self.seen = self._version()

    def wait(self, seconds: float) -> set[str] | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(self.interval)
            if (version := self._version()) != self.seen:
                self.seen = version
                return None
        return set()

    @staticmethod
    def _version() -> int:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA data_version")
            return int(cursor.fetchone()[0])


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it is at one moment, without holding up any writer."""
    if connection.in_atomic_block:
        yield
    elif is_postgresql():
        with transaction.atomic():
            _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        _execute("BEGIN DEFERRED")  # Not `atomic`, which takes the write lock.
        try:
            yield
        finally:
            _execute("ROLLBACK")


def reconnect() -> None:
    """Drop this thread's connection after an error. The next query opens a new one."""
    with suppress(*UNAVAILABLE):
        connection.close()


def keep_trying(query: Callable[[], T]) -> T:
    """Wait out the database, for a query that must not be lost and is safe to repeat."""
    while True:
        try:
            return query()
        except UNAVAILABLE as error:
            logger.warning("A query waits for the database: %s", error)
            reconnect()
            time.sleep(0.25)


def configure_for_web() -> None:
    """Pool connections, as each request has its own thread. Never in a process that forks."""
    if is_postgresql():
        connection.close()
        connection.settings_dict["CONN_HEALTH_CHECKS"] = True
        connection.settings_dict["OPTIONS"]["pool"] = {"min_size": 2, "max_size": 12}


def configure_for_workers(lease_seconds: float) -> None:
    """Keep connections open, and let no frozen worker hold a row lock beyond its lease."""
    connection.close()
    connection.settings_dict["CONN_MAX_AGE"] = None
    if is_postgresql():
        options = connection.settings_dict["OPTIONS"]
        timeout = f"-c idle_in_transaction_session_timeout={int(lease_seconds * 800)}"
        options["options"] = f"{options.get('options', '')} {timeout}".strip()


def protect(
    model: type[Model],
    *,
    mutable: tuple[str, ...] = (),
    erasable: Mapping[str, str] | None = None,
    unless: str = "false",
) -> None:
    """Install triggers that refuse to delete a row or to change it.

    Fields in `mutable` may still change, and each `erasable` one may take its blank value and no
    other, `unless` that SQL holds of OLD and NEW. This runs after each `migrate`, because SQLite
    drops a table's triggers whenever a migration rebuilds it.
    """
    table, quote = model._meta.db_table, connection.ops.quote_name
    if table not in connection.introspection.table_names():
        return
    blanks = erasable or {}
    fields = [each for each in model._meta.concrete_fields if each.name not in (*mutable, *blanks)]
    frozen = ", ".join(quote(str(field.column)) for field in fields)
    _refusing_trigger(table, "delete", "DELETE")
    _refusing_trigger(table, "update", f"UPDATE OF {frozen}")
    if is_postgresql():
        _refusing_trigger(table, "truncate", "TRUNCATE", each="STATEMENT")
    for name, blank in blanks.items():
        is_other = f"WHEN (NEW.{quote(name)} <> '{blank}' OR {unless})"
        _refusing_trigger(table, f"new_{name}", f"UPDATE OF {quote(name)}", is_other)


def index_queue(table: str) -> None:
    """django-q2 has none, so finding that one queue is empty would read all the others."""
    if table in connection.introspection.table_names():
        _execute(f'CREATE INDEX IF NOT EXISTS {table}_in_order ON {table} ("key", id)')


def index_for_search(model: type[Model], *columns: str, where: str = "true") -> None:
    """Let `icontains` use an index, where the database has one for it. Without, it scans."""
    table = model._meta.db_table
    if not is_postgresql() or table not in connection.introspection.table_names():
        return
    try:
        with transaction.atomic():
            _execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DatabaseError as error:
        logger.warning("Search will be slow without the extension pg_trgm: %s", error)
        return
    keys = ", ".join(f"upper({column}) gin_trgm_ops" for column in columns)
    _execute(
        f"CREATE INDEX IF NOT EXISTS {table}_search ON {table} USING gin ({keys}) WHERE {where}"
    )


def _refusing_trigger(
    table: str, verb: str, event: str, condition: str = "", each: str = "ROW"
) -> None:
    name, message = f"{table}_no_{verb}", f"{table} is append-only"
    trigger = f"TRIGGER {name} BEFORE {event} ON {table} FOR EACH {each} {condition}"
    if is_postgresql():
        _execute(
            "CREATE OR REPLACE FUNCTION agentops_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ "
            "BEGIN RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0]; END $$"
        )
        _execute(f"CREATE OR REPLACE {trigger} EXECUTE FUNCTION agentops_refuse('{message}')")
    else:
        _execute(f"DROP TRIGGER IF EXISTS {name}")
        _execute(f"CREATE {trigger} BEGIN SELECT RAISE(ABORT, '{message}'); END")


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
