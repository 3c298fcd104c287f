"""Filling an empty database from a backup. It ends quarantined, empty again, or marked."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.apps.registry import Apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import DataError, Error, IntegrityError, connection, transaction

from agentops.backup import schema, tables, unfinished
from agentops.backup.archive import Backup, from_a_newer_release
from agentops.backup.keys import keys_to_write
from agentops.backup.migrating import migrate_restored, migrating
from agentops.backup.quarantine import Quarantined, quarantine
from agentops.keys.check import accept
from tools.base.database import is_postgresql
from tools.base.text import message_of

ADVISORY_LOCK = 0x61_6F_72_65_73_74


def require_known(backup: Backup) -> None:
    if schema.unknown(backup.manifest.migrations):
        raise from_a_newer_release(backup.manifest.release)


def restore(backup: Backup, *, accepted_keys: Collection[str] = ()) -> Quarantined:
    require_known(backup)
    with _alone():
        if connection.introspection.table_names() and not unfinished.is_marked():
            raise CommandError(
                f"The database {connection.settings_dict['NAME']} is not empty, and a restore "
                "overwrites nothing. Point DATABASE_URL at a new database, or move SQLite's "
                "files away. Do not run `migrate` first."
            )
        key_files = keys_to_write(backup, accepted_keys)
        with _all_or_nothing():
            _load(backup, schema.build(backup.manifest.migrations))
            migrate_restored()  # It installs the triggers.
            with connection.cursor() as cursor:
                if is_postgresql():  # Or every query is planned for empty tables.
                    cursor.execute("ANALYZE")
            with transaction.atomic():
                done = quarantine(backup.manifest.taken_at)
                for ring, keys in key_files.items():
                    ring.write(keys)
                accept(accepted_keys)
                unfinished.unmark()
    return done


@contextmanager
def _alone() -> Iterator[None]:
    """Or a second restore would take the first one's mark for that of an interrupted one."""
    busy = CommandError("Another restore or migration is running on this database. Wait for it.")
    with ExitStack() as stack:
        try:
            stack.enter_context(migrating(wait=False))
        except BlockingIOError:
            raise busy from None
        if is_postgresql():  # Held until the command ends.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_try_advisory_lock(%s)", [ADVISORY_LOCK])
                if not cursor.fetchone()[0]:
                    raise busy
        yield


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    if unfinished.is_marked():
        schema.drop_all()
    unfinished.mark()
    try:
        yield
    except Exception:
        with suppress(Error):  # Then the mark stays, as it does if we are killed.
            if unfinished.is_marked():
                schema.drop_all()
        raise


def _load(backup: Backup, apps: Apps) -> None:
    models, saved = tables.models_by_table(apps), backup.manifest.tables
    ours = {name: set(tables.fields_by_column(model)) for name, model in models.items()}
    if ours != {name: set(table.columns) for name, table in saved.items()}:
        raise CommandError(
            "This backup's tables are not those that its migrations make here. "
            "Restore it with the very code that wrote it."
        )
    place = "its rows"
    try:
        with connection.constraint_checks_disabled(), transaction.atomic():
            for place, table in saved.items():
                tables.load(models[place], table.columns, backup.lines_of(place))
            place = "its rows"
            connection.check_constraints()
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), [*models.values()]):
                    cursor.execute(statement)
    except (DataError, IntegrityError) as error:
        cause = message_of(error).partition("\n")[0]  # The rest may quote a row.
        raise CommandError(f"The database refused {place}, and stays empty: {cause}") from None
