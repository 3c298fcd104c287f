import psycopg
import pytest

from tests.tools.toolkits.sql.shop import PostgresShop, SqliteShop


@pytest.fixture(scope="session")
def shop_database(postgres):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute("CREATE ROLE clerk LOGIN")
    return postgres.create_database()


@pytest.fixture
def on_sqlite(home):
    return SqliteShop(home)


@pytest.fixture
def on_postgres(home, settings, postgres, shop_database):
    settings.HOME = home
    return PostgresShop(home, postgres, shop_database)


@pytest.fixture(params=["on_sqlite", "on_postgres"])
def shop(request):
    return request.getfixturevalue(request.param)
