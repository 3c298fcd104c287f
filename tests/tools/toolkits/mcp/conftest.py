import pytest

from tests.tools.toolkits.mcp.serving import HttpDesk
from tools.toolkits.mcp.pool import pool


@pytest.fixture(scope="package")
def running_desk(tmp_path_factory):
    desk = HttpDesk(tmp_path_factory.mktemp("desk"))
    desk.start()
    yield desk
    desk.stop()


@pytest.fixture
def desk(running_desk, tmp_path):
    running_desk.folder, running_desk.token, running_desk.status_for_calls = tmp_path, None, None
    return running_desk


@pytest.fixture
def absent_desk(tmp_path):
    """Nothing listens at its address until the test starts it."""
    desk = HttpDesk(tmp_path)
    yield desk
    desk.stop()


@pytest.fixture(autouse=True)
def _closed_afterwards():
    yield
    pool().close()
