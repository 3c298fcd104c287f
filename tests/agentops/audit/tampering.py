"""Someone who can write SQL, and who lacks the key."""

import io
from contextlib import contextmanager

from django.core.management import CommandError, call_command
from django.db import connection, transaction

from approvals.audit.chain import GENESIS
from approvals.models import TrailHead
from tests.support.databases import drop_triggers
from turns.models import AgentTurn


def run(*arguments):
    """A command's exit status, and all that it said."""
    said = io.StringIO()
    try:
        call_command(*map(str, arguments), stdout=said, stderr=said)
    except CommandError as error:
        return error.returncode, f"{said.getvalue()}{error}"
    return 0, said.getvalue()


def faults(*arguments):
    status, said = run("verify", *arguments)
    assert status == 1, said
    return said


@contextmanager
def tampering():
    """What happens inside is undone afterwards."""
    with transaction.atomic():
        connection.check_constraints()  # PostgreSQL alters no table that has checks pending.
        drop_triggers()
        yield
        transaction.set_rollback(True)


def delete(rows):
    rows._raw_delete(rows.db)


def recompute(rows, turn=None):
    """Renumber and rehash a chain, and move its recorded end, so that it looks whole."""
    seq, previous = 0, GENESIS
    for seq, row in enumerate(list(rows.order_by("seq")), start=1):
        stored = rows.filter(seq=row.seq)
        row.seq, row.previous_hash = seq, previous
        stored.update(seq=seq, previous_hash=previous, hash=row.link.hash)
        previous = row.link.hash
    end = AgentTurn.objects.filter(pk=turn.pk) if turn else TrailHead.objects
    end.update(last_seq=seq, last_hash=previous)


def swap(rows, first, second):
    for before, after in [(first, 10**6), (second, first), (10**6, second)]:
        rows.filter(seq=before).update(seq=after)
