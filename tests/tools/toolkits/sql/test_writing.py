import pytest

from tests.tools.toolkits.sql.shop import ODD
from tools.base.errors import Invalid
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.sql import writing

pytestmark = pytest.mark.once

SHIP = {"table": "orders", "where": {"status": "open"}, "set": {"status": "sent"}}
UNTOUCHED = ["open", "open", "paid"]


def test_an_update_has_its_rows_before_and_after_as_facts(shop):
    proposal = shop.propose("update", **SHIP)
    assert [row["customer"] for row in proposal.facts["before"]] == ["Ann", "Bo"]
    assert proposal.facts["after"] == [{"id": 1, "status": "sent"}, {"id": 2, "status": "sent"}]
    assert shop.statuses == UNTOUCHED
    assert proposal.run() == {"table": "orders", "count": 2, "keys": [{"id": 1}, {"id": 2}]}
    assert shop.statuses == ["sent", "sent", "paid"]


def test_every_kind_of_value_is_stored_as_it_was_shown(shop):
    row = {"customer": "דנה", "total": "0.10", "due": "2026-02-03", "scan": {"hex": "00ff"}}
    row |= {"extra": {"a": [1, None]}, "status": None}
    proposal = shop.propose("insert", table="orders", rows=[row, {"customer": "Di"}])
    assert proposal.run()["keys"] == [{"id": 4}, {"id": 5}]
    shown = row if shop.is_postgres else row | {"total": 0.1, "extra": '{"a":[1,null]}'}
    assert proposal.facts["after"] == [shown, {"customer": "Di"}]
    found = shop.query(f"SELECT {', '.join(row)} FROM orders WHERE id = 4")
    assert found["rows"] == [[*shown.values()]]
    assert shop.write("delete", table="orders", where={"scan": {"hex": "00ff"}})["count"] == 1
    assert shop.write("insert", table="log", rows=[{"line": "No key."}])["count"] == 1


def test_odd_names_are_quoted_and_a_key_can_change(shop):
    shop.write("insert", table=ODD, rows=[{'a"b %s': 1, "select": "'; DROP TABLE log; --"}])
    done = shop.write("update", table=ODD, where={'a"b %s': "1"}, set={'a"b %s': 2})
    assert done["keys"] == [{'a"b %s': 2}]
    assert shop.write("delete", table=ODD, where={"select": {"!=": None}})["count"] == 1


def test_a_filter_compares_lists_and_finds_nulls(shop):
    for where, ids in [
        ({"total": {">": "10.50", "<=": 30}, "status": "open"}, [2]),
        ({"id": {"in": [3, 1, 9]}}, [1, 3]),
        ({"code": None}, [2, 3]),
        ({"code": {"!=": None}}, [1]),
    ]:
        facts = shop.propose("delete", table="orders", where=where).facts
        assert [row["id"] for row in facts["before"]] == ids


def test_an_empty_or_malformed_filter_is_not_valid(on_sqlite):
    conditions = [{}, [1], {"in": []}, {"in": [None]}, {">": None}, {"= 1 OR 1 =": 1}]
    for where in [{}, "id = 1", *({"id": each} for each in conditions)]:
        with pytest.raises(Invalid, match="where"):
            on_sqlite.propose("delete", table="orders", where=where)


def test_a_call_that_cannot_work_is_refused_before_any_review(shop):
    shop.settings["max_affected_rows"] = 2
    lossy = "1.005" if shop.is_postgres else "123456789012345678.91"
    for action, arguments, why in [
        ("update", {"table": "salaries"}, "not among the writable"),
        ("update", {"table": "log"}, "no primary key"),
        ("update", {"set": {"staus": 1}}, "Did you mean 'status'"),
        ("update", {"where": {"1=1 OR id": 1}}, "has no column"),
        ("update", {"where": {"id": 9}}, "No row"),
        ("update", {"where": {"id": {">": 0}}}, "more than 2 rows"),
        ("update", {"set": {"total": lossy}}, "would hold"),
        ("update", {"set": {"total": "lots"}}, "lots"),
        ("update", {"set": {"id": 2**70}}, "out of range|64 bits"),
        ("update", {"set": {"customer": None}}, "needs a value for customer"),
        ("insert", {"rows": [{"total": 1}]}, "needs a value for customer"),
        ("insert", {"rows": [{"customer": "Di"}] * 3}, "may write 2 rows"),
    ]:
        with pytest.raises(ToolError, match=why):
            shop.propose(
                action, **(SHIP if action == "update" else {"table": "orders"}) | arguments
            )
    shop.run("DROP TABLE agentops_writes")
    with pytest.raises(ToolError, match="CREATE TABLE agentops_writes"):
        shop.propose("update", **SHIP)


def test_postgresql_refuses_cut_text_a_moving_time_and_a_missing_grant(on_postgres):
    on_postgres.run("ALTER TABLE orders ADD at timestamptz; REVOKE DELETE ON orders FROM clerk")
    moving = [({"at": now}, "fixed") for now in ("now", "NOW()")]
    for values, why in [({"customer": "Bartholomew"}, '"Bartholo"'), *moving]:
        with pytest.raises(ToolError, match=why):
            on_postgres.propose("update", **SHIP | {"set": values})
    with pytest.raises(ToolError, match="allows no delete"):
        on_postgres.propose("delete", table="orders", where={"id": 1})


def test_postgresql_writes_arrays_enums_and_domains_in_another_schema(on_postgres):
    on_postgres.run(
        """
        CREATE SCHEMA crm; CREATE TYPE crm.mood AS ENUM ('calm'); CREATE DOMAIN cash numeric(6, 2);
        CREATE TABLE crm.notes (
            id uuid, at timestamptz, tags int[], mood crm.mood, fee cash, sure bool, code char(3),
            twice numeric GENERATED ALWAYS AS (fee * 2) STORED, PRIMARY KEY (id, at)
        );
        GRANT USAGE ON SCHEMA crm TO clerk; GRANT ALL ON crm.notes TO clerk
        """
    )
    on_postgres.settings["writable"] = ["crm.notes"]
    row = {"id": "A" * 32, "at": "2026-02-03T04:05:06+02:00", "tags": [1, None], "mood": "calm"}
    row |= {"fee": 1.5, "sure": True, "code": "x"}
    proposal = on_postgres.propose("insert", table="crm.notes", rows=[row])
    assert (proposal.facts["computed"], proposal.facts["after"][0]["fee"]) == (["twice"], "1.50")
    [key] = proposal.run()["keys"]
    assert on_postgres.write("update", table="crm.notes", where=key, set={"tags": []})["count"] == 1
    for values, why in [({"fee": "1.505"}, "would hold"), ({"twice": 1}, "computes")]:
        with pytest.raises(ToolError, match=why):
            on_postgres.propose("update", table="crm.notes", where=key, set=values)
    on_postgres.run("DROP SCHEMA crm CASCADE")


def test_a_write_is_rolled_back_if_its_rows_changed_after_the_last_check(shop):
    for change in [
        "UPDATE orders SET total = 11 WHERE id = 1",
        "INSERT INTO orders (customer, status) VALUES ('Di', 'open')",
        "DELETE FROM orders WHERE id = 2",
    ]:
        proposal = shop.propose("update", **SHIP)
        shop.run(change)
        with pytest.raises(ToolError, match="no longer as they were approved"):
            proposal.run()
        assert "sent" not in shop.statuses
        assert proposal.reconcile() is None


def test_checked_rows_are_locked_and_a_phantom_rolls_the_write_back(on_postgres, monkeypatch):
    carry_out, unlocked = writing._update_or_delete, []

    def after_a_rival(*arguments):
        unlocked.extend(on_postgres.rows("SELECT id FROM orders FOR UPDATE SKIP LOCKED"))
        on_postgres.run("INSERT INTO orders (customer, status) VALUES ('Di', 'open')")
        return carry_out(*arguments)

    monkeypatch.setattr(writing, "_update_or_delete", after_a_rival)
    with pytest.raises(ToolError, match="other rows"):
        on_postgres.write("update", **SHIP)
    assert unlocked == [(3,)]
    assert on_postgres.statuses == [*UNTOUCHED, "open"]


def test_a_write_is_rolled_back_if_something_else_was_stored(shop):
    shop.add_trigger("UPDATE", "UPDATE orders SET status = 'held' WHERE id = NEW.id")
    with pytest.raises(ToolError, match='stored "held" in status, and "sent" was approved'):
        shop.write("update", **SHIP)
    assert shop.statuses == UNTOUCHED


def test_a_delete_is_rolled_back_if_a_trigger_keeps_the_row(shop):
    shop.add_trigger("DELETE", "INSERT INTO orders (id, customer) VALUES (OLD.id, 'Back')")
    with pytest.raises(ToolError, match="kept a row"):
        shop.write("delete", table="orders", where={"id": 2})
    assert shop.statuses == UNTOUCHED


def test_a_preview_names_triggers_cascades_and_defaults_and_runs_none(shop):
    shop.add_trigger("DELETE", "INSERT INTO log VALUES ('Gone.')")

    def unseen(proposal):
        return [what for what, _ in proposal.preview()[-1].rows]

    deletion = shop.propose("delete", table="orders", where={"id": 1})
    assert unseen(deletion) == ["Trigger meddle", "Cascade to lines"]
    insertion = shop.propose("insert", table="orders", rows=[{"customer": "Di"}])
    assert unseen(insertion) == ["Column id", "Column status"]
    assert insertion.run()["keys"] == [{"id": 4}]  # No trial has used up a number.
    assert shop.rows("SELECT * FROM log") == []
    deletion.run()
    assert (shop.rows("SELECT * FROM log"), shop.rows("SELECT * FROM lines")) == ([("Gone.",)], [])


def test_many_rows_are_previewed_as_tables(on_sqlite):
    rows = [{"customer": "Di", "status": None}] + [{"customer": "Ed"}] * 3
    insertion = on_sqlite.propose("insert", table="orders", rows=rows)
    assert [row["status"] for row in insertion.preview()[0].rows][:2] == [None, "(not given)"]
    insertion.run()
    before, after, _ = on_sqlite.propose("update", **SHIP | {"where": {"code": None}}).preview()
    assert (before.title, len(before.rows)) == ("Before: 6 rows of orders", 6)
    assert after.rows[0] == {"id": 2, "status": "sent"}


def test_a_broken_constraint_refuses_the_whole_call(shop):
    shop.run("CREATE TABLE t (id int PRIMARY KEY REFERENCES orders DEFERRABLE INITIALLY DEFERRED)")
    if shop.is_postgres:
        shop.run("GRANT ALL ON t TO clerk")
    shop.settings["writable"] = ["orders", "t"]
    for table, rows in [
        ("orders", [{"customer": "Di"}, {"customer": "Ed", "code": "a"}]),
        ("orders", [{"customer": "Di", "total": -1}]),
        ("t", [{"id": 1}, {"id": 99}]),
    ]:
        proposal = shop.propose("insert", table=table, rows=rows)
        with pytest.raises(ToolError, match="constraint"):
            proposal.run()
    assert shop.statuses == UNTOUCHED
    assert shop.rows("SELECT * FROM t") == shop.rows("SELECT * FROM agentops_writes") == []


def test_sqlite_never_replaces_a_row_that_nobody_was_shown(on_sqlite):
    on_sqlite.run("CREATE TABLE t (id INTEGER PRIMARY KEY, code UNIQUE ON CONFLICT REPLACE)")
    on_sqlite.settings["writable"] = ["t"]
    on_sqlite.write("insert", table="t", rows=[{"id": 1, "code": "007"}])
    with pytest.raises(ToolError, match="UNIQUE"):
        on_sqlite.write("insert", table="t", rows=[{"id": 2, "code": "007"}])
    assert on_sqlite.rows("SELECT * FROM t") == [(1, "007")]


def test_rows_that_another_holds_are_tried_again_later(shop):
    shop.settings["max_seconds"] = 0.6
    facts = shop.propose("update", **SHIP)
    with shop.connect() as rival:
        rival.execute("BEGIN")
        rival.execute("UPDATE orders SET total = 1")
        with pytest.raises(Retryable):
            facts.run()
        rival.execute("ROLLBACK")
    assert shop.statuses == UNTOUCHED


def test_a_preview_names_what_the_tables_below_a_table_set_off(on_postgres):
    on_postgres.add_trigger("UPDATE", "NULL")
    on_postgres.run(
        """
        CREATE TABLE notes (id int PRIMARY KEY);
        CREATE TABLE old (PRIMARY KEY (id)) INHERITS (notes); INSERT INTO old VALUES (1);
        CREATE TRIGGER below AFTER DELETE ON old FOR EACH ROW EXECUTE FUNCTION meddle();
        CREATE TABLE pins (id int REFERENCES old ON DELETE CASCADE); GRANT ALL ON notes TO clerk
        """
    )
    on_postgres.settings["writable"] = ["notes"]
    facts = on_postgres.propose("delete", table="notes", where={"id": 1}).facts
    assert (facts["triggers"], facts["cascades"]) == (["below"], ["pins"])


def test_a_number_is_not_compared_with_text(shop):
    """To SQLite, every number is less than any text."""
    with pytest.raises(ToolError, match="1,5"):
        shop.propose("delete", table="orders", where={"total": {"<": "1,5"}})
