import pytest

from tests.support.sandbox import *  # noqa: F403
from tests.support.sandbox import ServedSandbox
from tests.tools.workspaces.remote.foreign import Foreign
from tools.workspaces.connector import connector_for
from tools.workspaces.settings import WorkspaceSettings


@pytest.fixture
def foreign(tmp_path):
    (root := tmp_path / "foreign").mkdir()
    with Foreign(root) as server:
        yield server
        server.shutdown()


@pytest.fixture
def serve(tmp_path):
    """`serve(**settings)` starts our server on the folder `served`."""
    started = []

    def start(**settings):
        (tmp_path / "served").mkdir(exist_ok=True)
        started.append(ServedSandbox(tmp_path / "served", **settings))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def connect(monkeypatch):
    def connector(server, **settings):
        monkeypatch.setenv("THE_TOKEN", server.token)
        return connector_for(WorkspaceSettings(url=server.url, token_env="THE_TOKEN", **settings))

    return connector


@pytest.fixture
def work_in(connect):
    def workspace(server, key="one", **settings):
        connector = connect(server, **settings)
        return connector.attach(connector.create(key))

    return workspace
