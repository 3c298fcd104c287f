import pytest
from django.conf import settings
from django.db import connection

from approvals.audit import anchor
from tests.support.missing import skip_for_lack_of
from tests.support.postgres import Postgres, find_programs

__all__ = ["django_db_modify_db_settings", "postgres", "transactional_db"]


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        skip_for_lack_of("PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if settings.ON_POSTGRESQL:
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgres").port


@pytest.fixture
def transactional_db(transactional_db):
    """Real commits, for threads. The flush that follows installs the triggers again."""
    yield
    drop_triggers()
    anchor.forget()  # Or the flush would look like an attack on the signed record.


def drop_triggers():
    with connection.cursor() as cursor:
        if settings.ON_POSTGRESQL:
            cursor.execute("DROP FUNCTION IF EXISTS agentops_refuse CASCADE")
            return
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        for (name,) in cursor.fetchall():
            cursor.execute(f"DROP TRIGGER {name}")
