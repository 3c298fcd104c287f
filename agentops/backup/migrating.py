"""Who may make this home's tables: one command at a time, and not in every database."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.core.management import CommandError, call_command

from agentops.backup.unfinished import refuse_if_marked
from turns.workers.schema import NewerSchema, require_known_schema

_is_restoring = ContextVar("is_restoring", default=False)


@contextmanager
def migrating(*, wait: bool) -> Iterator[None]:
    """Raise BlockingIOError if another has it, and we are not to wait."""
    with ExitStack() as stack:
        try:
            lock = stack.enter_context((settings.VAR / "migrating.lock").open("a"))
        except OSError:
            pass  # A read-only var/, as on a hosting platform. No SQLite file is made there.
        else:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def check_before_migrating(**_: object) -> None:
    """Django's `migrate` calls it before it changes anything."""
    if not _is_restoring.get():
        refuse_if_marked()
    try:
        require_known_schema()
    except NewerSchema as refusal:  # We would put our triggers in the place of that release's.
        raise CommandError(refusal) from None


def migrate_restored() -> None:
    """Only the restore that marked a database may migrate it."""
    token = _is_restoring.set(True)
    try:
        call_command("migrate", interactive=False, verbosity=0)
    finally:
        _is_restoring.reset(token)
