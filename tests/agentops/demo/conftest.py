import pytest

from agentops.demo.folder import make_demo_home
from tests.agentops.demo import urls  # Before DEMO is set, or other tests would keep its routes.


@pytest.fixture
def home(tmp_path, settings, monkeypatch):
    """The demo's home, which the `engine` fixture then loads."""
    monkeypatch.setenv("AGENTOPS_HOME", str(tmp_path / "demo"))
    home = make_demo_home()
    settings.VAR = home / "var"
    settings.VAR.mkdir()
    settings.DEMO = True
    settings.ROOT_URLCONF = urls.__name__
    return home
