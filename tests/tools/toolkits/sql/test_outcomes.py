"""Writes through the real engine, and what becomes of one that is interrupted."""

import select
import socket
import threading
from contextlib import contextmanager

import pytest

from agentops.testing import Point, wait_until
from tests.agentops.console.pages import request_path, visit
from tests.support.configuring import add_settings
from tools.declaration.errors import Retryable
from tools.toolkits.sql.connection import OutcomeUnknown
from tools.toolkits.sql.markers import Markers
from turns.actions.approve import approve

pytestmark = pytest.mark.once

ADD = {"table": "orders", "rows": [{"customer": "Di"}]}
SHIP = {"table": "orders", "where": {"id": 1}, "set": {"status": "sent"}}
DROP = {"table": "orders", "where": {"id": 2}}


def approve_and_crash(engine, turn, point):
    request = engine.request(turn)
    approve(request.pk, reviewer=engine.reviewer, seen_hash=request.action_hash)
    engine.crash(point)
    engine.work(turn)


def test_a_read_runs_at_once_and_a_write_is_reviewed_afresh_if_its_rows_change(
    on_sqlite, engine, configure, call, rita
):
    configure(on_sqlite.toml)
    read = call("shop__query", sql="SELECT customer FROM orders WHERE id = ?", parameters=[2])
    assert read.items.get().result["rows"] == [["Bo"]]

    turn = call("shop__update", **SHIP)
    first = engine.request(turn)
    assert first.summary == "Update orders in shop where id = 1"
    shown = visit(rita, request_path(first))["preview"].text
    assert "open sent" in shown
    assert "What this preview cannot see" in shown

    on_sqlite.run("UPDATE orders SET total = 99")
    engine.approve(turn)
    assert engine.request(turn) != first
    assert on_sqlite.statuses[0] == "open"
    engine.approve(turn)
    assert (turn.status, on_sqlite.statuses[0]) == ("completed", "sent")


def test_a_crash_just_after_each_kind_of_write_is_settled_by_its_marker(
    shop, engine, configure, call
):
    configure(shop.toml)
    for action, arguments, key in [("insert", ADD, 4), ("update", SHIP, 1), ("delete", DROP, 2)]:
        turn = call(f"shop__{action}", **arguments)
        approve_and_crash(engine, turn, Point.WRITE_RETURNED)
        item = turn.items.get()
        assert (turn.status, item.attempts) == ("completed", 1)
        assert item.result == {"table": "orders", "count": 1, "keys": [{"id": key}]}
    assert shop.statuses == ["sent", "paid", "new"]


def test_a_crash_before_the_write_leads_to_one_row_and_without_markers_to_an_operator(
    on_sqlite, engine, configure, call
):
    configure(on_sqlite.toml)
    approve_and_crash(engine, turn := call("shop__insert", **ADD), Point.WRITE_INTENDED)
    assert (turn.status, len(on_sqlite.statuses)) == ("completed", 4)

    on_sqlite.settings["marker_table"] = None
    configure(on_sqlite.toml)
    approve_and_crash(engine, turn := call("shop__insert", **ADD), Point.WRITE_RETURNED)
    assert (turn.status, len(on_sqlite.statuses)) == ("needs_operator", 5)


def test_another_database_behind_the_same_variable_voids_an_approval(
    on_postgres, engine, configure, call, monkeypatch
):
    def use(database):
        monkeypatch.setenv(
            "SHOP_URL", on_postgres.server.url(database).replace("agentops", "clerk")
        )

    use(on_postgres.database)
    on_postgres.source = {"url_env": "SHOP_URL"}
    configure(on_postgres.toml)
    turn, proposal = call("shop__insert", **ADD), on_postgres.propose("insert", **ADD)
    use(twin := on_postgres.server.create_database(on_postgres.database))
    engine.approve(turn)
    assert engine.request(turn).facts["database"].endswith(twin)
    assert on_postgres.query("SELECT count(*) FROM orders")["rows"] == [[3]]
    with pytest.raises(OutcomeUnknown, match="another database"):
        proposal.reconcile()


def test_a_key_acts_once_and_is_not_called_absent_while_its_write_is_in_flight(shop, monkeypatch):
    proposal, add = shop.propose("insert", **ADD), Markers.add
    shop.settings["max_seconds"] = 0.6
    impatient = shop.propose("insert", **ADD)

    def look_before_the_commit(*arguments):
        add(*arguments)
        with pytest.raises(Retryable):
            impatient.reconcile()

    monkeypatch.setattr(Markers, "add", look_before_the_commit)
    assert proposal.reconcile() is None
    assert proposal.run() == proposal.reconcile() == proposal.run()
    assert len(shop.statuses) == 4


@contextmanager
def faulty_link(port, cuts):
    """A port that leads to the server. It passes on a message with a cut's text, and hangs up."""

    def relay(client, server):
        while True:
            [source, *_], _, _ = select.select([client, server], [], [])
            if not (data := source.recv(65536)):
                return
            (server if source is client else client).sendall(data)
            if source is client and cuts and cuts[0] in data:
                cuts.pop()
                server.recv(65536)
                return

    def serve():
        while True:
            try:
                client, _ = listener.accept()
            except OSError:
                return
            with client, socket.create_connection(("127.0.0.1", port)) as server:
                relay(client, server)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def test_a_connection_lost_before_the_commit_is_retried_and_at_it_is_unknown(on_postgres):
    with faulty_link(on_postgres.server.port, cuts := []) as port:
        on_postgres.point_at(port=port)
        proposal = on_postgres.propose("insert", **ADD)
        cuts.append(b"SET CONSTRAINTS")
        with pytest.raises(Retryable):
            proposal.run()
        assert proposal.reconcile() is None

        cuts.append(b"COMMIT\0")
        with pytest.raises(OutcomeUnknown):
            proposal.run()
        assert proposal.reconcile()["count"] == 1
    assert len(on_postgres.statuses) == 4


def test_a_serialization_failure_is_tried_again(on_postgres):
    on_postgres.add_trigger("INSERT", "RAISE serialization_failure")
    with pytest.raises(Retryable):
        on_postgres.write("insert", **ADD)


@pytest.mark.processes
def test_a_worker_killed_just_after_its_commit_does_not_insert_twice(stack, on_postgres, home):
    add_settings(home, on_postgres.toml)
    stack.start_worker()
    stack.start_web()
    stack.faults.arm(Point.WRITE_RETURNED)
    turn = stack.sam.submit("call_tool", tool="shop__insert", arguments=ADD)
    [request] = wait_until(lambda: stack.rita.pending(turn), "a request")
    stack.rita.approve(request)
    ended = stack.wait_for_status(stack.sam, turn, "completed", "failed", "needs_operator")
    assert stack.faults.victim(Point.WRITE_RETURNED)
    assert (ended["status"], len(on_postgres.statuses)) == ("completed", 4)
