import tracemalloc

import pytest

from tests.tools.toolkits.sql.shop import ODD
from tools.declaration.errors import ToolError

pytestmark = pytest.mark.once

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def test_a_query_returns_columns_and_rows_and_a_parameter_stays_a_value(shop):
    sql = (
        f"SELECT id, customer, id FROM orders WHERE status LIKE 'op%' AND customer != {shop.first}"
    )
    assert shop.query(f"{sql} ORDER BY orders.id DESC; -- Newest first.\n", "x' OR 1 = 1; --") == {
        "columns": ["id", "customer", "id"],
        "rows": [[2, "Bo", 2], [1, "Ann", 1]],
        "truncated": False,
    }
    nothing = shop.query("SELECT ';' AS mark FROM orders WHERE id = 9 -- none")
    assert nothing == {"columns": ["mark"], "rows": [], "truncated": False}


def test_the_tables_are_described_for_a_model(shop):
    tables = {each["name"]: each for each in shop.tool("tables").function()["tables"]}
    writable = {name: each["writable"] for name, each in tables.items()}
    assert writable == {"lines": False, "log": True, ODD: True, "orders": True, "salaries": False}
    assert tables["orders"]["key"] == ["id"]
    assert tables["orders"]["columns"][0]["type"].lower() == "integer, not null, has a default"
    assert "references orders" in tables["lines"]["columns"][1]["type"]


def test_a_query_can_change_nothing(shop):
    copy = shop.home / "copy.db"
    statements = ["UPDATE orders SET status = 'x' RETURNING id", "DROP TABLE log", "COMMIT", ""]
    statements += ["CREATE TEMP TABLE t (a int)", "SELECT 1 INTO t"]
    if shop.is_postgres:
        shop.run("CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1'")
        statements += [
            "SELECT f()",
            "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
            "SELECT set_config('transaction_read_only', 'off', true)",
            "SELECT * FROM orders FOR UPDATE",
            "COPY orders TO STDOUT",
            "SELECT 1) AS a (c0) UNION SELECT (1",
        ]
    else:
        statements += [f"ATTACH '{copy}' AS c", f"VACUUM INTO '{copy}'", "PRAGMA user_version = 3"]
        statements += ["UPDATE sqlite_master SET sql = '' RETURNING name"]
    for sql in statements:
        with pytest.raises(ToolError):
            shop.query(sql)
    assert shop.statuses == ["open", "open", "paid"]
    assert shop.rows("SELECT * FROM log") == []
    assert not copy.exists()


def test_a_bad_query_is_told_why(shop):
    for sql, parameters, why in [
        ("SELECT 1; SELECT 2", [], "one statement"),
        ("SELECT 1; COMMIT; DELETE FROM orders", [], "one statement"),
        ("DELETE FROM orders", [], "Only a SELECT"),
        ("SELECT colour FROM orders", [], "colour"),
        (f"SELECT {shop.first}", [], "parameter|bindings"),
        (f"SELECT {shop.first}", [{"hex": "zz"}], "hex digits"),
        ("SELECT 1\0; DELETE FROM orders", [], "(?i)nul"),
    ]:
        with pytest.raises(ToolError, match=why):
            shop.query(sql, *parameters)


def test_rows_and_bytes_are_limited_without_reading_to_the_end(shop):
    shop.settings |= {"max_rows": 3, "max_bytes": 1024}
    assert not shop.query("SELECT id FROM orders")["truncated"]
    found = shop.query(ENDLESS.format("i"))
    assert (found["rows"], found["truncated"]) == ([[1], [2], [3]], True)
    found = shop.query(ENDLESS.format(f"'{'é' * 200}'"))
    assert (len(found["rows"]), found["truncated"]) == (2, True)


def test_a_huge_value_is_not_fetched(shop):
    shop.query("SELECT 1")
    huge = "repeat('x', 8000000)" if shop.is_postgres else "zeroblob(8000000)"
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="max_bytes"):
            shop.query(f"SELECT {huge}")
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_a_slow_query_is_stopped(shop):
    shop.settings["max_seconds"] = 0.2
    lifting = ", set_config('statement_timeout', '0', true)" if shop.is_postgres else ""
    with pytest.raises(ToolError, match=r"longer than 0\.2 seconds"):
        shop.query(ENDLESS.format("count(*)" + lifting))


def test_postgresql_values_are_exact(on_postgres):
    cells = {
        "12345678901234567890.10": "12345678901234567890.10",
        "9007199254740993": 9007199254740993,
        "ARRAY[1.50, NULL]": ["1.50", None],
        "'NaN'::float8": "NaN",
        "'infinity'::date": "infinity",
        "'2026-02-03 04:05:06.000007'::timestamp": "2026-02-03 04:05:06.000007",
        "'1 month'::interval": "1 mon",
        "'\\x00ff'::bytea": {"hex": "00ff"},
        "'[1.5, 0.12345678901234567891]'::jsonb": [1.5, "0.12345678901234567891"],
        """'{"a":1,"a":2}'::json""": '{"a":1,"a":2}',
        "NULL": None,
        "2 = ANY($1)": True,
    }
    assert on_postgres.query(f"SELECT {', '.join(cells)}", [1, 2])["rows"] == [[*cells.values()]]


def test_sqlite_reads_json_and_full_text_beside_a_broken_view(on_sqlite):
    on_sqlite.run(
        "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('late parcel');"
        "CREATE VIEW broken AS SELECT * FROM salaries; DROP TABLE salaries"
    )
    assert on_sqlite.query("SELECT value FROM json_each(?)", [1, "a"])["rows"] == [[1], ["a"]]
    assert on_sqlite.query("SELECT * FROM notes('parcel')")["rows"] == [["late parcel"]]
    assert on_sqlite.query("SELECT x'00ff', 1e999")["rows"] == [[{"hex": "00ff"}, "Infinity"]]
    assert "orders" in [each["name"] for each in on_sqlite.tool("tables").function()["tables"]]
