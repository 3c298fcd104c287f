import pytest

from agentops.demo.folder import make_demo_home


@pytest.fixture
def home(tmp_path, settings, monkeypatch):
    """The demo's home, which the `engine` fixture then loads."""
    monkeypatch.setenv("AGENTOPS_HOME", str(tmp_path / "demo"))
    home = make_demo_home()
    settings.VAR = home / "var"
    settings.VAR.mkdir()
    settings.DEMO = True
    settings.ROOT_URLCONF = "tests.agentops.demo.urls"
    return home
