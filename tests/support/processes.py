"""Real web and worker processes on the shop's home, on the database of this test run."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from django.conf import settings

from agentops.testing import ScriptedModel, Stack
from agentops.testing.client import Client
from agentops.testing.stack import PASSWORD

__all__ = ["migrated", "stack"]

CAST = {"sam": "staff", "rita": "reviewer", "ravi": "reviewer", "olga": "operator", "ada": "admin"}
PROJECT = Path(__file__).parents[2]
CONFIG = """\
[providers.anthropic]
base_url = "{model}"
api_key_file = "model.key"

[workers]
processes = 2
lease_seconds = 3
"""
ADD_CAST = f"""
from approvals.people.accounts import create_user
from approvals.people.tokens import PERSONAL_SCOPES, issue_token
for name, role in {CAST}.items():
    user = create_user(name, password={PASSWORD!r}, roles=[role])
    print(issue_token(user, name="Test", scopes=PERSONAL_SCOPES))
"""


@dataclass
class Migrated:
    home: Path
    database: str | None
    tokens: dict


class ShopStack(Stack):
    @cached_property
    def model(self):
        """It has no key until a test uses it, which spares the others the SDK's slow import."""
        (self.home / "model.key").write_text(self.unused_model.api_key)
        return self.unused_model


@pytest.fixture(scope="session")
def migrated(request, tmp_path_factory):
    """A database with the cast in it, made once and copied for each test."""
    home, database, environment = tmp_path_factory.mktemp("migrated"), None, {}
    if settings.ON_POSTGRESQL:
        postgres = request.getfixturevalue("postgres")
        database = postgres.create_database()
        environment["DATABASE_URL"] = postgres.url(database)
    stack = Stack(home, environment)
    stack.run("migrate")
    printed = stack.run("shell", "--no-imports", "--command", ADD_CAST).stdout
    return Migrated(home, database, dict(zip(CAST, printed.split(), strict=True)))


@pytest.fixture
def stack(request, migrated, home):
    """Nothing is started yet. It has `model`, and an API client for each of the cast."""
    shutil.copytree(migrated.home / "var", home / "var")
    environment = {"PYTHONPATH": str(PROJECT)}  # The shop's toolkit imports `tests.support`.
    if migrated.database:
        postgres = request.getfixturevalue("postgres")
        environment["DATABASE_URL"] = postgres.url(postgres.create_database(migrated.database))
    with ScriptedModel() as model, ShopStack(home, environment) as stack:
        (home / "agentops.toml").write_text(CONFIG.format(model=model.url))
        stack.unused_model = model
        for name, token in migrated.tokens.items():
            setattr(stack, name, Client(stack.port, token))
        yield stack
    print(stack.log)
