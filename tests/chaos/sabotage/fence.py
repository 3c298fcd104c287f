"""As a toolkit, this breaks the fence: a worker goes on writing after it has lost its turn."""

from contextlib import suppress

from turns.engine.interrupts import LeaseLost
from turns.engine.journal import Journal

fenced = Journal._refresh


def unfenced(journal, *, lock):
    with suppress(LeaseLost):
        fenced(journal, lock=lock)


Journal._refresh = unfenced
