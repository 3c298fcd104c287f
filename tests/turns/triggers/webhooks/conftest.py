import pytest

from tests.turns.triggers.webhooks.sender import spelt


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", spelt())
