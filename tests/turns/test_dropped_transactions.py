"""PostgreSQL ends a transaction in which a worker has stalled, while its lease still holds."""

import time

import pytest
from django.db import connection

from tools.base import faults
from tools.base.database import is_postgresql
from tools.base.faults import Point


@pytest.mark.parametrize("point", [Point.WRITE_ADMITTING, Point.WRITE_STORING])
def test_the_worker_goes_on_and_writes_once(transactional_db, engine, monkeypatch, caplog, point):
    if not is_postgresql():
        pytest.skip("SQLite ends no transaction.")
    stalls, effects = [], []

    def stall(reached):
        if reached == point and not stalls and connection.in_atomic_block:
            stalls.append(reached)
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 1")
            time.sleep(0.3)

    def pay() -> str:
        effects.append("paid")
        return "Paid"

    monkeypatch.setattr(faults, "listener", stall)
    turn, _ = engine.attempt(pay)

    assert (turn.status, turn.output_text) == ("completed", "Paid")
    assert (stalls, effects) == ([point], ["paid"])
    assert "waits for the database" in caplog.text
