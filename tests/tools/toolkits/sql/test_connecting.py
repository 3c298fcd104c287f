"""Which databases and roles are refused, and what the settings make."""

import re
import shutil
import tomllib
import traceback
from pathlib import Path

import psycopg
import pytest
from django.apps import apps
from django.db import connection, connections

from agentops.home.config import Config
from agentops.testing.stack import free_port
from tests.tools.toolkits.sql.shop import PASSWORD
from tools.base.errors import DeclarationError
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.sql.connection import CONSOLE_TABLES
from tools.toolkits.sql.settings import DatabaseSettings
from tools.toolkits.sql.toolkit import tools

DOC = (Path(__file__).parents[4] / "docs/sql.md").read_text()


def test_the_database_that_the_console_is_using_is_refused(db, request):
    own = connection.settings_dict["NAME"]
    if connection.vendor == "postgresql":
        shop = request.getfixturevalue("on_postgres")
        for host in ("127.0.0.1", "localhost"):
            shop.point_at(host=host, database=own)
            with pytest.raises(ToolError, match="console's own"):
                shop.query("SELECT 1")
    else:
        shop = request.getfixturevalue("on_sqlite")
        with pytest.raises(ToolError):
            shop.query(f"ATTACH '{own}' AS own")
        shop.source = {"path": str(own)}
        with pytest.raises(DeclarationError, match=r"sql\.shop: This is the console's own"):
            shop.tool("query")


@pytest.mark.once
def test_a_link_to_the_consoles_file_is_refused_even_after_the_start(on_sqlite, monkeypatch):
    query, own = on_sqlite.tool("query").function, on_sqlite.home / "own.sqlite3"
    shutil.copy(on_sqlite.file, own)
    monkeypatch.setitem(connections.settings["default"], "NAME", str(own))
    assert query("SELECT 1")["rows"] == [[1]]
    for link in (Path.symlink_to, Path.hardlink_to):
        on_sqlite.file.unlink()
        link(on_sqlite.file, own)
        with pytest.raises(ToolError, match="console's own"):
            query("SELECT 1")


@pytest.mark.once
def test_a_copy_of_the_consoles_database_is_known_by_its_tables(shop):
    assert {model._meta.db_table for model in apps.get_models()}.issuperset(CONSOLE_TABLES)
    shop.run("CREATE TABLE turns_agentturn (id int)")
    with pytest.raises(ToolError, match="console's own"):
        shop.tool("tables").function()


@pytest.mark.once
def test_a_role_that_can_leave_its_database_is_refused_on_each_connection(on_postgres):
    on_postgres.run("CREATE ROLE climber LOGIN NOINHERIT; CREATE ROLE rung ROLE climber")
    on_postgres.point_at(role="climber")
    query = on_postgres.tool("query").function
    reading = "EXECUTE ON FUNCTION pg_read_file(text)"
    for give, take, why in [
        ("ALTER ROLE climber SUPERUSER", "ALTER ROLE climber NOSUPERUSER", "superuser"),
        ("GRANT agentops TO rung", "REVOKE agentops FROM rung", "can become one"),
        ("ALTER ROLE rung CREATEROLE", "ALTER ROLE rung NOCREATEROLE", "create roles"),
        ("GRANT pg_read_server_files TO rung", "REVOKE pg_read_server_files FROM rung", "files"),
        (f"GRANT {reading} TO rung", f"REVOKE {reading} FROM rung", "files"),
    ]:
        on_postgres.run(give)
        with pytest.raises(ToolError, match=why):
            query("SELECT 1")
        on_postgres.run(take)
    assert query("SELECT 1")["rows"] == [[1]]


@pytest.mark.once
def test_no_failure_to_connect_shows_the_password(on_postgres, monkeypatch):
    def told(kind, why):
        with pytest.raises(kind, match=why) as caught:
            on_postgres.query("SELECT 1")
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))

    on_postgres.point_at(port=free_port())
    told(Retryable, "cannot be reached")
    on_postgres.point_at(role=PASSWORD)
    told(ToolError, "does not exist")

    monkeypatch.setattr(psycopg, "connect", lambda **_: pytest.fail("It must not connect."))
    file = on_postgres.home / "shop.url"
    urls = [f"postgres://u:a{mark}{PASSWORD}@127.0.0.1/shop" for mark in "@/%"]
    for url in [*urls, f"mysql://u:{PASSWORD}@127.0.0.1/shop", PASSWORD, "postgres://"]:
        file.write_text(url)
        told(ToolError, r"Write the URL in shop\.url")
    file.unlink()
    told(ToolError, r"Put it in shop\.url")


@pytest.mark.once
def test_a_missing_or_foreign_file_fails_its_call_and_is_not_created(on_sqlite):
    on_sqlite.file.write_text("id,customer\n" * 100)
    with pytest.raises(ToolError, match="not a database"):
        on_sqlite.query("SELECT 1")
    on_sqlite.file.unlink()
    with pytest.raises(ToolError, match="no database file"):
        on_sqlite.query("SELECT 1")
    assert not on_sqlite.file.exists()


@pytest.mark.once
def test_the_settings_decide_which_tools_exist_and_where_they_act(tmp_path):
    def made(**given):
        return {each.name: each for each in tools({"a": DatabaseSettings(**given)}, tmp_path)}

    reads = made(url_env="NOT_SET")
    assert list(reads) == ["a__tables", "a__query"]
    assert (reads["a__query"].writes, reads["a__query"].flows) == (False, {"private"})
    assert made(path="x", flows=["untrusted"])["a__query"].flows == {"untrusted"}
    places = [{"path": "x"}, {"path": "y"}, {"path": "x", "marker_table": "m"}]
    assert len({made(**each, writable=["t"])["a__delete"].version for each in places}) == 3
    forging = {"path": "x", "writable": ["m"], "marker_table": "m"}
    for given in [{}, {"path": "x", "url_env": "X"}, {"path": "postgres://h/d"}, forging]:
        with pytest.raises(ValueError, match=r"exactly one|SQLite file|forge"):
            DatabaseSettings(**given)


@pytest.mark.once
def test_the_manuals_settings_load(tmp_path):
    blocks = re.findall(r"```toml\n(.*?)```", DOC, re.S)
    assert blocks
    for block in blocks:
        assert tools(Config.model_validate(tomllib.loads(block)).sql, tmp_path)
