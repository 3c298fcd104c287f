import pytest

from agentops.home.signing import FILE_NAME, SigningKeys


@pytest.fixture(autouse=True)
def own_keys(settings, tmp_path, monkeypatch):
    """Each test has its own signing key and anchor."""
    monkeypatch.setenv("AGENTOPS_HOME", str(tmp_path))
    settings.VAR = tmp_path / "var"
    settings.VAR.mkdir()
    settings.SIGNING_KEYS = SigningKeys(settings.VAR / FILE_NAME)


@pytest.fixture
def refunded(engine):
    """Sam's refund of 123.45 on order 7, which Rita approved."""
    turn = engine.run("refund", order_id="7", amount="123.45")
    engine.approve(turn)
    return turn
